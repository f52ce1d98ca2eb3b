package io.mongowatch.lab.diagnose;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Documents.doc;
import static java.util.stream.Collectors.joining;

import com.mongodb.WriteConcern;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import io.mongowatch.lab.incident.ScenarioContext;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.bson.Document;

/** One fault from each group of the specification, written without sight of the agent's rules. Do not tune on them. */
final class UntunedVariants {
    static final List<Trouble> ALL = List.of(
            new Trouble("untuned: text search", UntunedVariants::textSearch),
            new Trouble("untuned: index turns multikey", UntunedVariants::multikey),
            new Trouble("untuned: cache stampede", UntunedVariants::stampede),
            new Trouble("untuned: query no longer covered", UntunedVariants::uncovered),
            new Trouble("untuned: backup on the primary", UntunedVariants::backup),
            new Trouble("untuned: backfill", UntunedVariants::backfill),
            new Trouble("untuned: volume that stalls", UntunedVariants::stallingVolume));

    private UntunedVariants() {}

    /** A search box goes live. It has its text index, but the words are common, and every match must be ranked. */
    private static void textSearch(Trial trial) {
        Table table = trial.table(1000, 50);
        int vocabulary = trial.about(50);
        ScenarioContext.fill(
                table.collection(), 2000, trial.about(20_000), i -> doc("_id", i, "title", words(8, vocabulary)));
        table.collection().createIndex(doc("title", "text"));
        trial.rangeReader(trial.table(10_000, 60), 4000);
        Application culprit = trial.application();
        Document score = doc("score", doc("$meta", "textScore"));
        trial.begin();
        trial.expect("cpu", "new_query", culprit);
        trial.hammer(
                trial.about(18),
                () -> culprit.on(table)
                        .find(doc("$text", doc("$search", words(4, vocabulary))))
                        .projection(score)
                        .sort(score)
                        .limit(10)
                        .into(new ArrayList<>()));
    }

    /**
     * An operator's repair stores an array in an indexed field of one document. The planner may then no longer
     * intersect the two bounds of a range, so a narrow query reads from one bound to the end of the index.
     */
    private static void multikey(Trial trial) {
        Table table = trial.table(70_000, 60);
        trial.rangeReader(trial.table(10_000, 60), 4000);
        Application owner = trial.application();
        int third = table.documents() / 3;
        callers(trial, trial.about(14), trial.about(130), () -> {
            int from = third + table.any() % third;
            owner.on(table)
                    .find(doc(table.key(), doc("$gte", from, "$lt", from + 10)))
                    .into(new ArrayList<>());
        });
        trial.begin();
        trial.expect("cpu", "plan_change", owner);
        table.collection().updateOne(doc("_id", 0), doc("$set", doc(table.key(), List.of(0, 1))));
    }

    /**
     * An application's own cache stops taking new entries, and the old ones expire over ten seconds. Its users are as
     * many as before, but all three of its usual queries now reach the database every time.
     */
    private static void stampede(Trial trial) {
        Table table = trial.table(40_000, 80);
        trial.rangeReader(table, 4000);
        Application culprit = trial.application();
        MongoCollection<Document> collection = culprit.on(table);
        int span = trial.about(14_000);
        AtomicInteger missPercent = new AtomicInteger(2);
        callers(trial, trial.about(24), trial.about(80), () -> {
            ThreadLocalRandom random = ThreadLocalRandom.current();
            if (random.nextInt(100) >= missPercent.get()) {
                return;
            }
            int from = random.nextInt(table.documents() - span);
            Document range = doc(table.key(), doc("$gte", from, "$lt", from + span));
            switch (random.nextInt(3)) {
                case 0 -> Queries.sumOfRange(collection, table, span);
                case 1 -> collection.countDocuments(range.append(table.note(), doc("$gte", "a")));
                default -> collection.find(range).sort(doc(table.note(), 1)).first();
            }
        });
        trial.begin();
        trial.expect("cpu", "more_traffic", culprit);
        trial.every(1000, () -> missPercent.addAndGet(10));
    }

    /**
     * A release adds one field to a summary that a small index used to answer alone. At the same rate as before, it now
     * fetches large documents from all over a collection that is twice the size of the cache.
     */
    private static void uncovered(Trial trial) {
        Table table = trial.table(100, 10);
        int accounts = trial.about(36);
        ScenarioContext.fill(
                table.collection(),
                1000,
                trial.about(21_000),
                i -> doc("account", i % accounts, "total", i, "revision", i % 7, "body", ScenarioContext.text(3500)));
        table.collection().createIndex(doc("account", 1, "total", 1));
        Table popular = trial.table(2000, 2000);
        trial.cacheMegabytes(36);
        Application victim = trial.application();
        trial.usually(
                victim,
                2,
                trial.about(150),
                () -> Queries.readItems(victim.on(popular), popular, Queries.numbers(40, popular.documents())));
        Application culprit = trial.application();
        AtomicBoolean released = new AtomicBoolean();
        callers(trial, trial.about(16), trial.about(110), () -> {
            Document account = doc("account", ThreadLocalRandom.current().nextInt(accounts));
            Document summary = doc("_id", 0, "total", doc("$sum", "$total"));
            if (released.get()) {
                summary.append("revision", doc("$max", "$revision"));
            }
            culprit.on(table)
                    .aggregate(List.of(doc("$match", account), doc("$group", summary)))
                    .first();
        });
        trial.begin();
        trial.expect("cache", "new_query", culprit);
        released.set(true);
    }

    /** A backup meant for the secondary reaches the primary, and locks it against writes for each file it copies. */
    private static void backup(Trial trial) {
        Table table = trial.table(4000, 150);
        Application victim = trial.application();
        trial.usually(
                victim,
                3,
                trial.about(150),
                () -> victim.on(table).updateOne(doc("_id", table.any()), doc("$inc", doc(table.amount(), 1))));
        Application culprit = trial.application();
        MongoDatabase admin = culprit.client().getDatabase("admin");
        int copyMillis = trial.about(4000);
        int restMillis = trial.about(600);
        trial.begin();
        trial.expect("lock", "blocker", culprit);
        trial.hammer(1, () -> {
            admin.runCommand(doc("fsync", 1, "lock", true));
            try {
                pause(copyMillis);
            } finally {
                admin.runCommand(doc("fsyncUnlock", 1));
            }
            pause(restMillis);
        });
    }

    /**
     * A migration copies a collection into its new form inside the server, in parallel slices, pass after pass. It
     * waits for the majority, so the lag stays short. The CPU fills, and others' majority writes wait behind its own.
     */
    private static void backfill(Trial trial) {
        Table source = trial.table(40_000, 60);
        Table target = trial.table(100, 10);
        target.collection().createIndex(doc("migrated", 1));
        trial.rangeReader(source, 4000);
        Application culprit = trial.application();
        int slices = trial.about(12);
        int size = source.documents() / slices;
        Document newForm = doc(target.key(), "$" + source.key(), "text", "$" + source.note(), "migrated", "$$NOW");
        trial.begin();
        trial.expect("cpu|write_concern", "bulk_write", culprit);
        for (int slice = 0; slice < slices; slice++) {
            List<Document> copy = List.of(
                    doc("$match", doc("_id", doc("$gte", slice * size, "$lt", (slice + 1) * size))),
                    doc("$project", newForm),
                    doc("$merge", doc("into", target.name(), "whenMatched", "replace")));
            trial.hammer(
                    1,
                    () -> culprit.on(source)
                            .withWriteConcern(WriteConcern.MAJORITY)
                            .aggregate(copy)
                            .toCollection());
        }
    }

    /** A network volume's path flaps. For seconds its syncs all but stop, and in between they are as fast as ever. */
    private static void stallingVolume(Trial trial) {
        Table table = trial.table(1000, 100);
        Application victim = trial.application();
        trial.usually(
                victim,
                3,
                trial.about(150),
                () -> victim.on(table)
                        .withWriteConcern(WriteConcern.MAJORITY)
                        .insertOne(doc(table.key(), table.any(), table.note(), ScenarioContext.text(100))));
        int syncMillis = trial.about(700);
        int stallMillis = trial.about(3500);
        int calmMillis = trial.about(2200);
        trial.begin();
        trial.expect("disk", "slow_storage", null);
        // Each round ends with no delay, so one that outlasts the trial leaves none behind.
        trial.hammer(1, () -> {
            trial.delayStorage("sync", syncMillis);
            pause(stallMillis);
            trial.delayStorage("sync", 0);
            pause(calmMillis);
        });
    }

    /** Starts a culprit's usual work, spread over the interval. It is not timed, so its own delay is no harm. */
    private static void callers(Trial trial, int threads, int millis, Runnable operation) {
        for (int i = 0; i < threads; i++) {
            trial.every(millis, operation);
            pause(millis / threads);
        }
    }

    private static String words(int count, int vocabulary) {
        return Queries.numbers(count, vocabulary).stream().map(i -> "term" + i).collect(joining(" "));
    }
}
