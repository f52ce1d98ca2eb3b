package io.mongowatch.lab.diagnose;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Documents.doc;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.mongodb.MongoException;
import com.mongodb.MongoExecutionTimeoutException;
import com.mongodb.MongoWriteConcernException;
import com.mongodb.WriteConcern;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.Node;
import io.mongowatch.lab.incident.ScenarioContext;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;

/** Slowdowns written from the specification alone, without sight of the agent's rules. Do not tune on them. */
final class UntunedTroubles {
    static final List<Trouble> ALL = List.of(
            new Trouble("untuned: sort that spills", UntunedTroubles::spillingSort),
            new Trouble("untuned: new index steals a query", UntunedTroubles::indexSteals),
            new Trouble("untuned: retry storm", UntunedTroubles::retryStorm),
            new Trouble("untuned: schema change waits", UntunedTroubles::schemaChange),
            new Trouble("untuned: hot document", UntunedTroubles::hotDocument),
            new Trouble("untuned: secondary held back", UntunedTroubles::secondaryHeldBack),
            new Trouble("untuned: purge and reload", UntunedTroubles::purgeAndReload),
            new Trouble("untuned: degraded volume", UntunedTroubles::degradedVolume));

    private static final String SORT_MEMORY = "internalQueryMaxBlockingSortMemoryUsageBytes";

    private UntunedTroubles() {}

    /** Asks for the last page of an unindexed order. The spills stay in the page cache, so they cost CPU. */
    private static void spillingSort(Trial trial) {
        Table table = trial.table(20_000, 600);
        Node primary = trial.primary();
        Object usualBytes =
                primary.admin(doc("setParameter", 1, SORT_MEMORY, 4 << 20)).get("was");
        trial.onEnd(() -> primary.admin(doc("setParameter", 1, SORT_MEMORY, requireNonNull(usualBytes))));
        Application culprit = trial.application();
        List<Document> lastPage = List.of(doc("$sort", doc(table.note(), 1)), doc("$skip", table.documents() - 20));
        trial.begin();
        trial.expect("cpu", "new_query", culprit);
        trial.hammer(
                trial.about(13),
                () -> culprit.on(table).aggregate(lastPage).allowDiskUse(true).into(new ArrayList<>()));
    }

    /**
     * The open items come first in the sort's order. So an index on that order wins the planner's race for the first
     * results, and then reads the whole collection in search of more.
     */
    private static void indexSteals(Trial trial) {
        Table table = trial.table(50_000, 60);
        table.collection().updateMany(doc("_id", doc("$lt", 300)), doc("$set", doc("status", "open")));
        table.collection().createIndex(doc("status", 1));
        Application owner = trial.application();
        trial.usually(
                owner,
                5,
                trial.about(250),
                () -> owner.on(table)
                        .find(doc("status", "open"))
                        .sort(doc(table.amount(), 1))
                        .batchSize(1000)
                        .into(new ArrayList<>()));
        trial.begin();
        trial.expect("cpu", "plan_change", owner);
        table.collection().createIndex(doc(table.amount(), 1));
    }

    /** A burst pushes a usual query past its deadline, and each caller tries again at once. */
    private static void retryStorm(Trial trial) {
        Table table = trial.table(30_000, 100);
        Application culprit = trial.application();
        int span = trial.about(10_000);
        Runnable request = () -> {
            int from = table.any() % (table.documents() - span);
            Document filter = doc(table.key(), doc("$gte", from, "$lt", from + span));
            for (int attempt = 0; attempt < 4; attempt++) {
                try {
                    culprit.on(table)
                            .find(filter)
                            .sort(doc(table.amount(), -1))
                            .limit(10)
                            .maxTime(250, MILLISECONDS)
                            .into(new ArrayList<>());
                    return;
                } catch (MongoExecutionTimeoutException tooLate) {
                    // The caller has no backoff.
                }
            }
        };
        trial.usually(culprit, 1, trial.about(300), request);
        trial.begin();
        trial.expect("cpu", "more_traffic", culprit);
        trial.hammer(trial.about(32), request);
    }

    /** A migration's collMod waits for the migration's own open transaction, and every writer queues behind it. */
    private static void schemaChange(Trial trial) {
        Table table = trial.table(5000, 150);
        Application victim = trial.application();
        trial.usually(victim, 4, trial.about(120), () -> increment(victim.on(table), table));
        Application culprit = trial.application();
        String database = table.collection().getNamespace().getDatabaseName();
        int holdMillis = trial.about(2000);
        trial.begin();
        trial.expect("lock", "blocker", culprit);
        trial.hammer(1, () -> {
            try (ClientSession session = culprit.client().startSession()) {
                session.startTransaction();
                culprit.on(table).insertOne(session, doc("migrated", true));
                pause(holdMillis);
                session.commitTransaction();
            } catch (MongoException lockedOut) {
                if (!lockedOut.hasErrorLabel(MongoException.TRANSIENT_TRANSACTION_ERROR_LABEL)) {
                    throw lockedOut;
                }
                pause(20);
            }
        });
        trial.hammer(1, () -> {
            pause(250);
            culprit.client()
                    .getDatabase(database)
                    .runCommand(doc("collMod", table.name(), "validationLevel", "moderate"));
        });
    }

    /** A sale opens, and all its seats are in one document. No transaction holds it: plain updates collide. */
    private static void hotDocument(Trial trial) {
        Table table = trial.table(200, 20);
        int seats = trial.about(3000);
        List<Document> hall =
                IntStream.range(0, seats).mapToObj(i -> doc("no", i, "bids", 0)).toList();
        table.collection().updateOne(doc("_id", 7), doc("$set", doc("seats", hall)));
        Application victim = trial.application();
        trial.usually(
                victim,
                2,
                trial.about(200),
                () -> victim.on(table).updateOne(doc("_id", 7), doc("$inc", doc("views", 1))));
        Application culprit = trial.application();
        Runnable bid = () -> culprit.on(table)
                .updateOne(
                        doc("_id", 7, "seats.no", ThreadLocalRandom.current().nextInt(seats)),
                        doc("$inc", doc("seats.$.bids", 1)));
        trial.usually(culprit, 1, trial.about(400), bid);
        trial.begin();
        trial.expect("write_conflict", "more_traffic", culprit);
        trial.hammer(trial.about(20), bid);
    }

    /** An operator locks the only secondary for a backup. It lags, and the lock is why, so either cause is right. */
    private static void secondaryHeldBack(Trial trial) {
        Table table = trial.table(3000, 100);
        Application victim = trial.application();
        WriteConcern majority = WriteConcern.MAJORITY.withWTimeout(trial.about(800), MILLISECONDS);
        trial.usually(victim, 4, trial.about(200), () -> {
            try {
                increment(victim.on(table).withWriteConcern(majority), table);
            } catch (MongoWriteConcernException unconfirmed) {
                // The application gives up waiting, and goes on to its next write.
            }
        });
        Node secondary = trial.secondary();
        trial.begin();
        trial.expect("write_concern", "lagging_member|blocker", null);
        secondary.admin(doc("fsync", 1, "lock", true));
        trial.onEnd(() -> secondary.admin(doc("fsyncUnlock", 1)));
    }

    /** A job empties indexed collections and fills them again. The CPU fills and the secondary falls behind. */
    private static void purgeAndReload(Trial trial) {
        List<Table> tables =
                Stream.generate(() -> trial.table(3000, 150)).limit(6).toList();
        tables.forEach(table -> table.collection().createIndex(doc(table.note(), 1)));
        Application culprit = trial.application();
        trial.begin();
        trial.expect("cpu|write_concern", "bulk_write", culprit);
        for (Table table : tables) {
            List<Document> rows = IntStream.range(0, table.documents())
                    .mapToObj(i -> doc("_id", i, table.key(), i, table.note(), ScenarioContext.text(150)))
                    .toList();
            trial.hammer(1, () -> {
                culprit.on(table).deleteMany(doc(table.key(), doc("$gte", 0)));
                culprit.on(table).insertMany(rows);
            });
        }
    }

    /** The volume runs out of burst credit: every read and sync is a little slow, and none is very slow. */
    private static void degradedVolume(Trial trial) {
        Table table = trial.table(4000, 300);
        Application victim = trial.application();
        trial.usually(
                victim,
                3,
                trial.about(120),
                () -> increment(victim.on(table).withWriteConcern(WriteConcern.W1.withJournal(true)), table));
        trial.begin();
        trial.expect("disk", "slow_storage", null);
        trial.delayStorage("sync", trial.about(45));
        trial.delayStorage("read", trial.about(10));
    }

    private static void increment(MongoCollection<Document> collection, Table table) {
        collection.updateOne(doc("_id", table.any()), doc("$inc", doc(table.amount(), 1)));
    }
}
