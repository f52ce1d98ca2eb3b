package io.mongowatch.lab.diagnose;

import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.incident.ScenarioContext;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.bson.Document;

/** Slowdowns that come from a query, its plan or its volume. */
final class QueryTroubles {
    static final List<Trouble> ALL = List.of(
            new Trouble("new scan", QueryTroubles::newScan),
            new Trouble("regex beside its victims", QueryTroubles::regexBesideItsVictims),
            new Trouble("lookup that scans", QueryTroubles::lookup),
            new Trouble("huge in list", QueryTroubles::hugeIn),
            new Trouble("scan on a secondary", QueryTroubles::scanOnASecondary),
            new Trouble("index dropped", QueryTroubles::indexDropped),
            new Trouble("skew changes the plan", QueryTroubles::skew),
            new Trouble("usual queries multiplied", QueryTroubles::moreTraffic));

    private QueryTroubles() {}

    static void newScan(Trial trial) {
        Table table = trial.table(40_000, 100);
        Application culprit = trial.application();
        trial.begin();
        trial.expect("cpu", "new_query", culprit);
        trial.hammer(trial.about(14), () -> Queries.scan(culprit.on(table), table));
    }

    /** The victims read the same collection, so its mean time alone cannot tell them from the culprit. */
    private static void regexBesideItsVictims(Trial trial) {
        Table table = trial.table(30_000, 300);
        Application victim = trial.application();
        trial.usually(
                victim,
                3,
                60,
                () -> victim.on(table).find(doc(table.key(), table.any())).first());
        Application culprit = trial.application();
        trial.begin();
        trial.expect("cpu", "new_query", culprit);
        trial.hammer(
                trial.about(16),
                () -> culprit.on(table)
                        .find(doc(table.note(), doc("$regex", "none such " + table.any(), "$options", "i")))
                        .first());
    }

    private static void lookup(Trial trial) {
        Table local = trial.table(1000, 50);
        Table foreign = trial.table(15_000, 50);
        Application culprit = trial.application();
        Document join = doc(
                "from",
                foreign.name(),
                "let",
                doc("wanted", "$_id"),
                "pipeline",
                List.of(doc("$match", doc("$expr", doc("$eq", List.of("$" + foreign.amount(), "$$wanted"))))),
                "as",
                "joined");
        trial.begin();
        trial.expect("cpu", "new_query", culprit);
        trial.hammer(
                trial.about(12),
                () -> culprit.on(local)
                        .aggregate(List.of(doc("$match", doc(local.key(), doc("$lt", 5))), doc("$lookup", join)))
                        .first());
    }

    private static void scanOnASecondary(Trial trial) {
        Table table = trial.table(40_000, 100);
        Application culprit = trial.application();
        trial.begin();
        trial.expect("cpu", "new_query", culprit);
        trial.hammer(trial.about(14), () -> Queries.scan(culprit.onSecondary(table), table));
    }

    private static void indexDropped(Trial trial) {
        Table table = trial.table(60_000, 100);
        Application owner = trial.application();
        trial.usually(
                owner,
                3,
                trial.about(200),
                () -> owner.on(table).find(doc(table.key(), table.any())).first());
        trial.begin();
        trial.expect("cpu", "index_dropped", owner);
        table.collection().dropIndex(doc(table.key(), 1));
    }

    /** Each of two indexes is selective for one set of values. Then come values for which neither is. */
    private static void skew(Trial trial) {
        Table table = trial.table(100, 10);
        MongoCollection<Document> collection = table.collection();
        collection.createIndex(doc("region", 1));
        collection.createIndex(doc("state", 1));
        ScenarioContext.fill(
                collection,
                1000,
                30_000,
                i -> i % 2 == 0 ? doc("region", -1, "state", i) : doc("region", i, "state", -1));
        Application owner = trial.application();
        AtomicBoolean skewed = new AtomicBoolean();
        trial.usually(
                owner,
                2,
                trial.about(150),
                () -> owner.on(table)
                        .find(doc("region", skewed.get() ? -1 : 1001 + 2 * table.any(), "state", -1))
                        .first());
        trial.begin();
        trial.expect("cpu", "plan_change", owner);
        skewed.set(true);
    }

    private static void moreTraffic(Trial trial) {
        Table table = trial.table(20_000, 100);
        Application culprit = trial.application();
        Runnable query = () -> Queries.sumOfRange(culprit.on(table), table, 6000);
        trial.usually(culprit, 1, trial.about(100), query);
        trial.begin();
        trial.expect("cpu", "more_traffic", culprit);
        trial.hammer(trial.about(20), query);
    }

    /** An application that behaved well gets a new feature. Its query uses an index, and is costly all the same. */
    private static void hugeIn(Trial trial) {
        Table table = trial.table(40_000, 80);
        Application culprit = trial.application();
        trial.usually(
                culprit,
                2,
                trial.about(100),
                () -> culprit.on(table).find(doc("_id", table.any())).first());
        int values = trial.about(15_000);
        trial.begin();
        trial.expect("cpu", "new_query", culprit);
        trial.hammer(
                trial.about(15),
                () -> culprit.on(table)
                        .find(doc(table.key(), doc("$in", Queries.numbers(values, table.documents()))))
                        .sort(doc(table.amount(), -1))
                        .limit(20)
                        .into(new ArrayList<>()));
    }
}
