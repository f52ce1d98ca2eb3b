package io.mongowatch.lab.diagnose;

import static io.mongowatch.lab.cluster.Documents.doc;

import io.mongowatch.lab.cluster.Node;
import io.mongowatch.lab.incident.ScenarioContext;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** Slowdowns that come from memory, upkeep or the host. */
final class ResourceTroubles {
    static final List<Trouble> ALL = List.of(
            new Trouble("export floods the cache", ResourceTroubles::export),
            new Trouble("dirty data fills the cache", ResourceTroubles::dirtyCache),
            new Trouble("working set outgrows the cache", ResourceTroubles::workingSet),
            new Trouble("mass update", ResourceTroubles::massUpdate),
            new Trouble("index builds", ResourceTroubles::indexBuilds),
            new Trouble("initial sync", ResourceTroubles::initialSync),
            new Trouble("slow syncs", ResourceTroubles::slowSyncs),
            new Trouble("slow reads", ResourceTroubles::slowReads),
            new Trouble("another process", ResourceTroubles::neighbour));

    private ResourceTroubles() {}

    private static void export(Trial trial) {
        Table table = trial.table(30_000, 4000);
        Application culprit = trial.application();
        trial.cacheMegabytes(50);
        trial.begin();
        trial.expect("cache", "new_query", culprit);
        trial.hammer(trial.about(10), () -> Queries.scan(culprit.on(table), table));
    }

    private static void dirtyCache(Trial trial) {
        Table table = trial.table(20_000, 4000);
        Application culprit = trial.application();
        trial.cacheMegabytes(30);
        trial.begin();
        trial.expect("cache", "bulk_write", culprit);
        trial.hammer(
                trial.about(8),
                () -> culprit.on(table)
                        .updateOne(
                                doc("_id", table.any()), doc("$set", doc(table.note(), ScenarioContext.text(4000)))));
    }

    /** The secondary falls behind as the CPU fills, and either may hurt more. */
    private static void massUpdate(Trial trial) {
        Table table = trial.table(40_000, 100);
        Application culprit = trial.application();
        int threads = 4;
        AtomicInteger parts = new AtomicInteger();
        ThreadLocal<Integer> part = ThreadLocal.withInitial(parts::getAndIncrement);
        trial.begin();
        trial.expect("cpu|write_concern|flow_control", "bulk_write", culprit);
        trial.hammer(
                threads,
                () -> culprit.on(table)
                        .updateMany(
                                doc("_id", doc("$mod", List.of(threads, part.get()))),
                                doc("$inc", doc(table.amount(), 1))));
    }

    private static void indexBuilds(Trial trial) {
        List<Table> tables = List.of(trial.table(60_000, 300), trial.table(60_000, 300), trial.table(60_000, 300));
        Application culprit = trial.application();
        trial.begin();
        trial.expect("cpu|write_concern|disk", "index_build", culprit);
        for (Table table : tables) {
            trial.hammer(1, () -> culprit.on(table).dropIndex(culprit.on(table).createIndex(doc("$**", 1))));
        }
    }

    /** A new member copies from the primary, and pushes the data in use out of its cache. */
    private static void initialSync(Trial trial) {
        trial.table(100_000, 4000);
        trial.fillTheCacheFromASlowDisk();
        trial.begin();
        trial.expect("cache|cpu|disk", "bulk_write", null);
        Node added = trial.cluster().addMember("shard1");
        trial.onEnd(() -> trial.cluster().removeMember("shard1", added));
    }

    static void slowSyncs(Trial trial) {
        trial.begin();
        trial.expect("disk", "slow_storage", null);
        trial.delayStorage("sync", trial.about(150));
    }

    /** The usual reads miss the cache now and then, and each miss becomes slow. */
    private static void slowReads(Trial trial) {
        Table table = trial.table(20_000, 4000);
        trial.cacheMegabytes(40);
        Application victim = trial.application();
        trial.usually(
                victim,
                2,
                50,
                () -> victim.on(table).find(doc("_id", table.any())).first());
        trial.begin();
        trial.expect("disk", "slow_storage", null);
        trial.delayStorage("read", trial.about(30));
    }

    private static void neighbour(Trial trial) {
        trial.begin();
        trial.expect("cpu", "other_process", null);
        trial.neighbours(trial.about(16));
    }

    /** The popular items fit in the cache. Then a crawler sends one application's usual query over all the items. */
    private static void workingSet(Trial trial) {
        Table table = trial.table(24_000, 3500);
        int popular = 1500;
        trial.cacheMegabytes(36);
        Application victim = trial.application();
        trial.usually(
                victim,
                2,
                trial.about(120),
                () -> Queries.readItems(victim.on(table), table, Queries.numbers(40, popular)));
        Application culprit = trial.application();
        trial.usually(
                culprit,
                1,
                trial.about(200),
                () -> Queries.readItems(culprit.on(table), table, Queries.numbers(200, popular)));
        trial.begin();
        trial.expect("cache", "more_traffic", culprit);
        trial.hammer(
                trial.about(12),
                () -> Queries.readItems(culprit.on(table), table, Queries.numbers(200, table.documents())));
    }
}
