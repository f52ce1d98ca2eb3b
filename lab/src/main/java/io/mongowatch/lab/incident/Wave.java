package io.mongowatch.lab.incident;

import static io.mongowatch.lab.cluster.Docs.doc;

import io.mongowatch.lab.cluster.Layout;
import java.util.List;

/**
 * Scenarios that can share one cluster at one time.
 *
 * @param settings the agent's settings file; empty wherever the defaults can show the fault
 * @param seconds the least time for which look-alikes must stay quiet
 */
public record Wave(String name, Layout layout, String settings, int seconds, List<Scenario> scenarios) {
    public static final Wave CORE = new Wave(
            "core",
            Layout.sharded(2),
            "",
            0,
            List.of(
                    new Growth.GrowingArray(),
                    new Growth.HistoryOfLargeDocument(),
                    new Fanout.CourseRename(300_000),
                    new Skew.RisingKey(),
                    new Placement.HeavyValue(false, false),
                    new Placement.Resharding(false)));
    public static final List<Wave> ALL = List.of(
            CORE,
            new Wave(
                    "variants",
                    Layout.sharded(2),
                    "",
                    0,
                    List.of(
                            new Growth.GrowingNestedArray(),
                            new Growth.GrowingMap(),
                            new Growth.GrowingString(),
                            new Growth.OrmSave(false),
                            new Growth.OrmSave(true),
                            new Fanout.MassDelete(),
                            new Skew.DominantTenant(),
                            new Skew.HotReads(),
                            new Placement.HeavyValue(true, false),
                            new Placement.Resharding(true))),
            new Wave(
                    "look-alikes",
                    Layout.sharded(2).mongod("--setParameter", "ttlMonitorSleepSecs=10"),
                    "",
                    65,
                    List.of(
                            new Growth.CappedArray(6500),
                            new Growth.CappedArray(50),
                            new Growth.FillingAndDrainingQueue(),
                            new Growth.SteadyBigDocument(),
                            new Growth.BucketsAndSmallDocuments(),
                            new Growth.GridFsFile(),
                            new Fanout.FinishedSmallRename(),
                            new Fanout.HeavySingleUpdates(),
                            new Fanout.ImportThenExpiry(),
                            new Fanout.ScanningReadsBesideKeyedWrites(),
                            new Skew.EvenUnshardedAndIdleLoad(),
                            new Skew.ZonedSkew(),
                            new Placement.LargeChunkOfSmallValues(),
                            new Shapes.NullsLongsAndDeclaredMigration(),
                            new Shapes.TimeSeries(false))),
            new Wave(
                    "catalogue",
                    Layout.sharded(2),
                    "",
                    0,
                    List.of(
                            new Growth.ForgottenLargeDocument(),
                            new Fanout.InterruptedRename(),
                            new Fanout.OpenBucketScan(),
                            new Skew.KeylessQueries(),
                            new Placement.GrowingWithBalancerOff(),
                            new Placement.ChunkOutsideItsZone(),
                            new Placement.GapBetweenZones(),
                            new Shapes.DoublesAmongInts(),
                            new Shapes.RunningBackfill(),
                            new Shapes.ValidatorAddedLater(),
                            new Shapes.TimeSeries(true))),
            new Wave(
                    "balancer",
                    Layout.sharded(2),
                    "",
                    0,
                    List.of(
                            new Placement.HeavyValue(false, true),
                            new Placement.FailingMigrations(),
                            new Placement.IdleBalancer())),
            new Wave(
                    "members",
                    Layout.replicaSet()
                            .member(doc("priority", 0, "votes", 0))
                            .member(doc("priority", 0, "votes", 0, "hidden", true, "secondaryDelaySecs", 30)),
                    "",
                    45,
                    List.of(new Members.StalledSecondary(), new Members.BurstsAfterIdleTime())),
            new Wave(
                    "limits",
                    Layout.replicaSet().oplogMegabytes(32),
                    "detectors: {memory_pressure: {limit: 200MiB}}",
                    0,
                    List.of(new Members.OplogFlood(), new Members.CollectionPerTenant())));
}
