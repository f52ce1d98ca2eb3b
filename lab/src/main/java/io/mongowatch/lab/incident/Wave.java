package io.mongowatch.lab.incident;

import static io.mongowatch.lab.cluster.Documents.doc;

import io.mongowatch.lab.cluster.Layout;
import java.util.List;
import java.util.stream.Stream;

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
                    new GrowthScenarios.GrowingArray(),
                    new GrowthScenarios.HistoryOfLargeDocument(),
                    new FanoutScenarios.CourseRename(300_000),
                    new LoadScenarios.RisingKey(),
                    new PlacementScenarios.HeavyValue(false, false),
                    new PlacementScenarios.Resharding(false)));
    public static final Wave SCANS = new Wave(
            "scans",
            Layout.sharded(2),
            "",
            70,
            List.of(
                    new ScanScenarios.DroppedIndex(),
                    new ScanScenarios.WrongIndex(),
                    new ScanScenarios.IdleQueueWorkers(),
                    new ScanScenarios.TurnsByAnUnindexedField(),
                    new ScanScenarios.ReportBackupAndSmallScans()));

    public static final Wave PLANS = new Wave(
            "plans",
            Layout.sharded(1),
            "",
            170,
            List.of(
                    new PlanScenarios.LostIndex(false),
                    new PlanScenarios.LostIndex(true),
                    new PlanScenarios.FallBack(6),
                    new PlanScenarios.FalseStart(true),
                    new PlanScenarios.FalseStart(false),
                    new PlanScenarios.Replanning(),
                    new PlanScenarios.FallBack(1),
                    new PlanScenarios.BetterIndex()));

    public static final Wave LOSSES = new Wave(
            "losses",
            Layout.sharded(2),
            "",
            50,
            List.of(
                    new LossScenarios.Lost("deleteMany", 60_000, true, false),
                    new LossScenarios.Lost("drop", 12_000, true, true),
                    new LossScenarios.Lost("dropDatabase", 12_000, false, false),
                    new LossScenarios.DrainedQueue(),
                    new LossScenarios.ScratchAndUnused(30_000),
                    new LossScenarios.Replaced("$out"),
                    new LossScenarios.Replaced("rename"),
                    new LossScenarios.Replaced("move"),
                    new LossScenarios.DatabaseMoved()));

    public static final Wave INTERRUPTIONS = new Wave(
            "interruptions",
            Layout.sharded(1).version("8.0"),
            "",
            0,
            List.of(
                    new InterruptionScenarios.SlowUntilItsTimeLimit(35),
                    new InterruptionScenarios.HugeFilter(),
                    new InterruptionScenarios.TwoKilledTogether(100),
                    new InterruptionScenarios.TwoKilledTogether(50_000),
                    new InterruptionScenarios.InABulkWrite(true),
                    new InterruptionScenarios.InABulkWrite(false),
                    new InterruptionScenarios.FinishedWithAHugeFilter()));

    /** Those that take minutes, which the usual tests leave out. */
    public static final List<Wave> SLOW = List.of(
            new Wave(
                    "uneven load",
                    Layout.sharded(2),
                    "",
                    0,
                    List.of(
                            new LoadScenarios.UnshardedNeighbours(),
                            new LoadScenarios.PopularValue(),
                            new RepetitionScenarios.RetriedDuplicate(),
                            new RepetitionScenarios.AbandonedCursors())),
            new Wave(
                    "secondary",
                    Layout.replicaSet().member(doc("priority", 0)),
                    "",
                    0,
                    List.of(new ScanScenarios.ReportsOnASecondary())),
            new Wave("many documents", Layout.replicaSet(), "", 0, List.of(new FieldScenarios.ManyGrowingThreads())),
            new Wave(
                    "field",
                    Layout.sharded(2),
                    "",
                    0,
                    List.of(
                            new FieldScenarios.MapOfManyKeys(),
                            new FieldScenarios.EverLargerCopies(),
                            new FieldScenarios.DeepList(false),
                            new FieldScenarios.DeepList(true),
                            new FieldScenarios.FrequentRewrites(false),
                            new FieldScenarios.FrequentRewrites(true),
                            new FieldScenarios.LopsidedFlushes(),
                            new FieldScenarios.ManySmallRenames())),
            new Wave(
                    "upkeep",
                    Layout.sharded(2),
                    "",
                    0,
                    List.of(
                            new UpkeepScenarios.CounterInTransactions(),
                            new UpkeepScenarios.CounterByPlainIncrements(),
                            new UpkeepScenarios.MigrationByLoop(),
                            new UpkeepScenarios.DeleteOfMost(),
                            new UpkeepScenarios.NothingExpires(true),
                            new UpkeepScenarios.NothingExpires(false),
                            new UpkeepScenarios.AlreadyFull())),
            new Wave(
                    "chores",
                    Layout.sharded(2),
                    "alerts: {after: 150s}",
                    200,
                    List.of(
                            new ChoreScenarios.BuiltReport(),
                            new ChoreScenarios.MinuteOfImport(),
                            new ChoreScenarios.WeeklyPurge(),
                            new ChoreScenarios.CachedValue(),
                            new ChoreScenarios.TypesMixedByDesign(true),
                            new ChoreScenarios.TypesMixedByDesign(false),
                            new ChoreScenarios.ClassesInOneCollection())));

    public static final List<Wave> QUICK = List.of(
            CORE,
            new Wave(
                    "variants",
                    Layout.sharded(2),
                    "",
                    0,
                    List.of(
                            new GrowthScenarios.GrowingNestedArray(),
                            new GrowthScenarios.GrowingMap(),
                            new GrowthScenarios.GrowingString(),
                            new GrowthScenarios.OrmSave(false),
                            new GrowthScenarios.OrmSave(true),
                            new FanoutScenarios.MassDelete(),
                            new LoadScenarios.DominantTenant(),
                            new LoadScenarios.HotReads(),
                            new PlacementScenarios.HeavyValue(true, false),
                            new PlacementScenarios.Resharding(true))),
            new Wave(
                    "look-alikes",
                    Layout.sharded(2).mongod("--setParameter", "ttlMonitorSleepSecs=10"),
                    "",
                    65,
                    List.of(
                            new GrowthScenarios.CappedArray(6500),
                            new GrowthScenarios.CappedArray(50),
                            new GrowthScenarios.FillingAndDrainingQueue(),
                            new GrowthScenarios.SteadyBigDocument(),
                            new GrowthScenarios.BucketsAndSmallDocuments(),
                            new GrowthScenarios.GridFsFile(),
                            new FanoutScenarios.FinishedSmallRename(),
                            new FanoutScenarios.HeavySingleUpdates(),
                            new FanoutScenarios.ImportThenExpiry(),
                            new FanoutScenarios.ScanningReadsBesideKeyedWrites(),
                            new LoadScenarios.EvenUnshardedAndIdleLoad(),
                            new LoadScenarios.ZonedSkew(),
                            new PlacementScenarios.LargeChunkOfSmallValues(),
                            new SchemaScenarios.NullsLongsAndDeclaredMigration(),
                            new SchemaScenarios.TimeSeries(false),
                            new LossScenarios.DrainedQueue(),
                            new LossScenarios.Replaced("$out"))),
            new Wave(
                    "catalogue",
                    Layout.sharded(2),
                    "",
                    0,
                    List.of(
                            new GrowthScenarios.ForgottenLargeDocument(),
                            new FanoutScenarios.InterruptedRename(),
                            new FanoutScenarios.OpenBucketScan(),
                            new LoadScenarios.KeylessQueries(),
                            new PlacementScenarios.GrowingWithBalancerOff(),
                            new PlacementScenarios.ChunkOutsideItsZone(),
                            new PlacementScenarios.GapBetweenZones(),
                            new SchemaScenarios.DoublesAmongInts(),
                            new SchemaScenarios.RunningBackfill(),
                            new SchemaScenarios.ValidatorAddedLater(),
                            new SchemaScenarios.TimeSeries(true),
                            new LossScenarios.Lost("drop", 12_000, false, false))),
            new Wave(
                    "balancer",
                    Layout.sharded(2),
                    "",
                    0,
                    List.of(
                            new PlacementScenarios.HeavyValue(false, true),
                            new PlacementScenarios.FailingMigrations(),
                            new PlacementScenarios.IdleBalancer())),
            new Wave(
                    "members",
                    Layout.replicaSet()
                            .member(doc("priority", 0, "votes", 0))
                            .member(doc("priority", 0, "votes", 0, "hidden", true, "secondaryDelaySecs", 30)),
                    "",
                    45,
                    List.of(
                            new MemberScenarios.StalledSecondary(),
                            new MemberScenarios.BurstsAfterIdleTime(),
                            new UpkeepScenarios.CounterInTransactions(),
                            new ScanScenarios.IdleQueueWorkers())),
            new Wave(
                    "limits",
                    Layout.replicaSet().oplogMegabytes(32),
                    "detectors: {memory_pressure: {limit: 200MiB}}",
                    0,
                    List.of(new MemberScenarios.OplogFlood(), new MemberScenarios.CollectionPerTenant(1000))));

    public static final List<Wave> ALL = Stream.of(QUICK, SLOW, List.of(SCANS, PLANS, LOSSES, INTERRUPTIONS))
            .flatMap(List::stream)
            .toList();
}
