package io.mongowatch.lab.diagnose;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.DAYS;

import com.mongodb.MongoException;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.IndexModel;
import com.mongodb.client.model.IndexOptions;
import io.mongowatch.lab.cluster.Node;
import io.mongowatch.lab.incident.ScenarioContext;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.bson.Document;

/** Slowdowns whose cause is one step away from the work that is seen: logins, planning, expiry, spills and joins. */
final class ProductionTroubles {
    static final List<Trouble> ALL = List.of(
            new Trouble("connection storm", ProductionTroubles::connectionStorm),
            new Trouble("constant replanning", ProductionTroubles::replanning),
            new Trouble("TTL purge", ProductionTroubles::ttlPurge),
            new Trouble("group that spills", ProductionTroubles::spillingGroup),
            new Trouble("join loses its index", ProductionTroubles::joinLosesIndex));

    private static final int QUERY_PLAN_KILLED = 175;

    private ProductionTroubles() {}

    /**
     * An application scales out with a pool that keeps no connection, so each request connects and logs in. The
     * client hashes the password for each login, and so takes most of the CPU that it shares with the servers.
     */
    private static void connectionStorm(Trial trial) {
        Table table = trial.table(20_000, 100);
        trial.rangeReader(table, 8000);
        Application culprit = trial.application();
        trial.usually(culprit, 2, trial.about(100), () -> readOne(culprit, table));
        String uri = trial.cluster().rootUri(culprit.name()) + "&maxPoolSize=200&maxConnecting=200&maxLifeTimeMS=1";
        trial.begin();
        trial.expect("cpu", "more_traffic", culprit);
        Application unpooled = new Application(culprit.name(), MongoClients.create(uri));
        trial.onEnd(unpooled.client()::close);
        trial.hammer(trial.about(64), () -> readOne(unpooled, table));
    }

    /**
     * Every facet's index serves a search equally well. Once the plan cache is emptied and tiny accounts search too,
     * their plan is the one cached. Each search by a large account overruns it, and races all the indexes again.
     */
    private static void replanning(Trial trial) {
        Table table = trial.table(100, 10);
        List<String> facets =
                IntStream.range(0, trial.about(20)).mapToObj(i -> "facet" + i).toList();
        int accounts = 6;
        int large = accounts * trial.about(2500);
        table.collection()
                .createIndexes(facets.stream()
                        .map(facet -> new IndexModel(doc("account", 1, facet, 1)))
                        .toList());
        ScenarioContext.fill(table.collection(), 1000, large + 3 * accounts, i -> {
            int account = i % accounts + (i < 1000 + large ? 0 : accounts);
            Document item = doc("account", account, "featured", i % 499 == 0);
            facets.forEach(facet -> item.append(facet, i));
            return item;
        });
        Application owner = trial.application();
        IntConsumer search = account -> {
            Document filter = doc("account", account, "featured", true);
            facets.forEach(facet -> filter.append(facet, doc("$gte", 0)));
            owner.on(table).find(filter).projection(doc("account", 1)).into(new ArrayList<>());
        };
        AtomicBoolean mixed = new AtomicBoolean();
        AtomicInteger turns = new AtomicInteger();
        trial.usually(owner, 7, trial.about(140), () -> {
            boolean tiny = mixed.get() && turns.getAndIncrement() % 2 == 0;
            search.accept(table.any() % accounts + (tiny ? accounts : 0));
        });
        trial.begin();
        trial.expect("cpu", "plan_change", owner);
        mixed.set(true);
        command(trial, table, doc("planCacheClear", table.name()));
        // A plan becomes active on its second win.
        search.accept(accounts);
        search.accept(accounts);
    }

    /**
     * An operator shortens the retention, and most of a collection expires at once. Those who ask for its oldest
     * record must step over all that was deleted. The few records on hold keep them from skipping whole pages.
     */
    private static void ttlPurge(Trial trial) {
        Node primary = trial.primary();
        setUntilEnd(trial, primary, "ttlMonitorSleepSecs", 1);
        long passes = ttlPasses(primary);
        Table table = trial.table(100, 10);
        MongoCollection<Document> collection = table.collection();
        collection.createIndex(doc("created", 1), new IndexOptions().expireAfter(30L, DAYS));
        int first = 1000;
        int old = trial.about(220_000);
        Instant now = Instant.now();
        ScenarioContext.fill(collection, first, old + 2000, i -> {
            boolean held = i % 300 == 0;
            Document row = doc("_id", i, table.key(), i, "held", held);
            Instant created = now.minus(Duration.ofDays(i < first + old ? 10 : 0));
            return held ? row : row.append("created", created.plusMillis(i));
        });
        Application victim = trial.application();
        trial.usually(
                victim,
                6,
                trial.about(60),
                () -> victim.on(table)
                        .find(doc(table.key(), doc("$gte", first), "held", false))
                        .sort(doc(table.key(), 1))
                        .first());
        // The monitor may finish its old sleep of a minute before it takes up the new one.
        until("the TTL monitor to wake", 90, () -> ttlPasses(primary) > passes);
        trial.begin();
        trial.expect("cpu", "bulk_write", null);
        Document retention = doc("keyPattern", doc("created", 1), "expireAfterSeconds", DAYS.toSeconds(1));
        command(trial, table, doc("collMod", table.name(), "index", retention));
    }

    /**
     * A dashboard on the secondary gets a panel of best sellers, with a group for nearly every line of every order.
     * The spills stay in the page cache, so they cost CPU.
     */
    private static void spillingGroup(Trial trial) {
        Table table = trial.table(2000, 50);
        int products = trial.about(200_000);
        ScenarioContext.fill(
                table.collection(),
                10_000,
                trial.about(6000),
                i -> doc("_id", i, "buyer", ScenarioContext.text(40), "lines", Queries.numbers(10, products)));
        setUntilEnd(trial, trial.secondary(), "internalDocumentSourceGroupMaxMemoryBytes", 3 << 20);
        Application culprit = trial.application();
        trial.usually(culprit, 1, trial.about(250), () -> Queries.sumOfRange(culprit.onSecondary(table), table, 500));
        List<Document> bestSellers = List.of(
                doc("$unwind", "$lines"),
                doc("$group", doc("_id", "$lines", "sold", doc("$sum", 1), "buyers", doc("$addToSet", "$buyer"))),
                doc("$sort", doc("sold", -1)),
                doc("$limit", 10));
        trial.begin();
        trial.expect("cpu", "new_query", culprit);
        trial.hammer(
                trial.about(13),
                () -> culprit.onSecondary(table)
                        .aggregate(bestSellers)
                        .allowDiskUse(true)
                        .into(new ArrayList<>()));
    }

    /** An operator drops an index that no query names: only a join from another collection used it. */
    private static void joinLosesIndex(Trial trial) {
        Table orders = trial.table(3000, 100);
        Table customers = trial.table(50_000, 80);
        Application owner = trial.application();
        Document join = doc(
                "from", customers.name(), "localField", orders.amount(), "foreignField", customers.key(), "as", "by");
        trial.usually(owner, 7, trial.about(140), () -> {
            int from = orders.any();
            Document page = doc(orders.key(), doc("$gte", from, "$lt", from + 8));
            try {
                owner.on(orders)
                        .aggregate(List.of(doc("$match", page), doc("$lookup", join)))
                        .into(new ArrayList<>());
            } catch (MongoException failure) {
                // The drop kills a join that is using the index.
                if (failure.getCode() != QUERY_PLAN_KILLED) {
                    throw failure;
                }
            }
        });
        trial.begin();
        trial.expect("cpu", "index_dropped", owner);
        customers.collection().dropIndex(doc(customers.key(), 1));
    }

    private static void readOne(Application application, Table table) {
        application.on(table).find(doc("_id", table.any())).first();
    }

    /** Runs a command on the table's database, as an operator. */
    private static void command(Trial trial, Table table, Document command) {
        String database = table.collection().getNamespace().getDatabaseName();
        trial.cluster().client().getDatabase(database).runCommand(command);
    }

    private static void setUntilEnd(Trial trial, Node node, String parameter, int value) {
        Object usual = requireNonNull(
                node.admin(doc("setParameter", 1, parameter, value)).get("was"));
        trial.onEnd(() -> node.admin(doc("setParameter", 1, parameter, usual)));
    }

    private static long ttlPasses(Node node) {
        return node.admin(doc("serverStatus", 1))
                .getEmbedded(List.of("metrics", "ttl", "passes"), Number.class)
                .longValue();
    }
}
