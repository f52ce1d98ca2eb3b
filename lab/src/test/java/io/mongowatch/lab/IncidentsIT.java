package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Monitoring;
import io.mongowatch.lab.cluster.Programs;
import io.mongowatch.lab.incident.FanoutScenarios;
import io.mongowatch.lab.incident.GrowthScenarios;
import io.mongowatch.lab.incident.LoadScenarios;
import io.mongowatch.lab.incident.LossScenarios;
import io.mongowatch.lab.incident.MemberScenarios;
import io.mongowatch.lab.incident.PlacementScenarios;
import io.mongowatch.lab.incident.SchemaScenarios;
import io.mongowatch.lab.incident.UpkeepScenarios;
import io.mongowatch.lab.incident.Wave;
import io.vertx.core.json.JsonObject;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/**
 * A fault for each detector, beside look-alikes, with authentication and exactly the printed grants. Prometheus scrapes
 * all the while. {@link SlowFaultCases} has the faults that take longer to show, and {@link FreezeCases} and
 * {@link FailoverIT} the outages that would disturb a wave.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class IncidentsIT {
    private static final int CONNECTION_LIMIT = 300;

    private static final Set<String> ANSWERED_QUERIES = new HashSet<>();
    private static final Queue<JsonObject> SERVED = new ConcurrentLinkedQueue<>();

    /** Fails at once, and not after a wave has been played. */
    @BeforeAll
    static void findMongosh() {
        Programs.mongosh();
    }

    @Order(1)
    @Test
    @Finds({
        "document_growth",
        "history_store_growth",
        "array_rewrite",
        "large_document",
        "fanout_storm",
        "fanout_interrupted",
        "write_scan",
        "hot_shard",
        "scatter_gather",
        "jumbo_chunk",
        "reshard",
        "data_imbalance",
        "balancer_stalled",
        "zone_violation",
        "schema_drift",
        "validator_violations",
        "timeseries_cardinality",
        "data_loss",
        "mass_change"
    })
    void findsEachFaultOfTheDataWithItsCulpritAndNothingElse() {
        play(new Wave(
                "data",
                Layout.sharded(2),
                // On the default budget the sweep and the samples would take minutes over so many collections.
                "budget: {background_time: 20%, background_reads: 16MiB/s}",
                0,
                List.of(
                        new GrowthScenarios.GrowingArray(),
                        new GrowthScenarios.HistoryOfLargeDocument(),
                        new FanoutScenarios.CourseRename(60_000),
                        new LoadScenarios.RisingKey(),
                        new PlacementScenarios.HeavyValue(false, false),
                        new PlacementScenarios.Resharding(false),
                        new GrowthScenarios.OrmSave(false),
                        new GrowthScenarios.ForgottenLargeDocument(),
                        new FanoutScenarios.InterruptedRename(),
                        new FanoutScenarios.OpenBucketScan(),
                        new LoadScenarios.KeylessQueries(),
                        new PlacementScenarios.GrowingWithBalancerOff(),
                        new PlacementScenarios.ChunkOutsideItsZone(),
                        new SchemaScenarios.DoublesAmongInts(),
                        new SchemaScenarios.ValidatorAddedLater(),
                        new SchemaScenarios.TimeSeries(true),
                        new LossScenarios.Lost("drop", 12_000, false, false),
                        new UpkeepScenarios.DeleteOfMost(),
                        // The rest are look-alikes.
                        new GrowthScenarios.CappedArray(50),
                        new GrowthScenarios.FillingAndDrainingQueue(),
                        new GrowthScenarios.GridFsFile(),
                        new FanoutScenarios.FinishedSmallRename(),
                        new SchemaScenarios.NullsLongsAndDeclaredMigration(),
                        new SchemaScenarios.TimeSeries(false),
                        new LossScenarios.Replaced("$out"))));
    }

    @Order(2)
    @Test
    @Finds({
        "replication_lag",
        "oplog_window",
        "collection_sprawl",
        "memory_pressure",
        "disk_space",
        "connection_storm",
        "blocked_operations"
    })
    void findsEachStrainOnAServerWithItsCulpritAndNothingElse() {
        play(new Wave(
                "strain",
                Layout.replicaSet()
                        .member(doc("priority", 0, "votes", 0, "hidden", true))
                        .diagnosticData()
                        .oplogMegabytes(32)
                        // The oplog is truncated only after a checkpoint.
                        .mongod("--syncdelay", "5")
                        .mongod("--maxConns", String.valueOf(CONNECTION_LIMIT)),
                """
                detectors:
                  collection_sprawl: {max_collections: 60}
                  memory_pressure: {limit: 100MiB}
                  disk_space: {min_free: 1000000GiB}
                """,
                0,
                List.of(
                        new MemberScenarios.StalledSecondary(),
                        new MemberScenarios.OplogFlood(),
                        new MemberScenarios.CollectionPerTenant(60),
                        new MemberScenarios.DiskUnderItsReserve(),
                        new MemberScenarios.GreedyPool(CONNECTION_LIMIT),
                        new MemberScenarios.ForgottenTransaction())));
    }

    @Order(3)
    @Test
    void everyDashboardQueryHasReturnedData() {
        assertThat(DashboardQueries.all().stream()
                        // These take days of history, which DashboardTablesIT gives them.
                        .filter(query -> !query.contains(" offset ") && !query.contains("disk_full_seconds"))
                        .filter(query -> !ANSWERED_QUERIES.contains(query)))
                .isEmpty();
    }

    @Order(4)
    @Test
    void findingsKeepTheIdsThatUsersMuteThemBy() {
        // An id follows from a scenario's names, and those from its place in the wave: add a scenario after the first
        // six.
        assertThat(SERVED)
                .extracting(finding -> finding.getString("kind") + " " + finding.getString("id"))
                .contains(
                        "document_growth be37ef50",
                        "history_store_growth eb598060",
                        "fanout_storm e4134955",
                        "hot_shard 8c44b88e",
                        "jumbo_chunk 0dff4399",
                        "reshard 7beb2a80");
    }

    @Order(5)
    @Test
    void theManualListsEveryFieldOfEvidenceThatWasServed() {
        ServedEvidence.assertListedInTheManual(SERVED);
    }

    private static void play(Wave wave) {
        Scorecard card = new Scorecard();
        card.play(wave, 1, (cluster, agent, watch) -> {
            try (Monitoring monitoring = new Monitoring(agent.url()).scraping(List.of(agent))) {
                watchAndKeepFindings(agent, watch);
                noteAnsweredQueries(cluster, agent, monitoring);
                Mongosh.confirmAll(cluster, agent);
            }
            assertThat(cluster.nodes().stream()
                            .flatMap(node -> node.process().output().lines())
                            .filter(line -> line.contains("not authorized") && line.contains("\"id\":20436")))
                    .isEmpty();
        });
        System.out.println(card.table());
        assertThat(card.faults(Scorecard.CROWDED_PATIENCE)).isEmpty();
    }

    private static void watchAndKeepFindings(AgentProcess agent, Runnable watch) {
        Runnable note = () -> SERVED.addAll(agent.findings());
        ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
        timer.scheduleWithFixedDelay(note, 0, 2, TimeUnit.SECONDS);
        try {
            watch.run();
        } finally {
            timer.shutdown();
        }
        note.run();
    }

    private static void noteAnsweredQueries(Cluster cluster, AgentProcess agent, Monitoring monitoring) {
        String scraped =
                "mongowatch_snapshot_timestamp_seconds >= " + agent.metric("mongowatch_snapshot_timestamp_seconds");
        until("a scrape", 20, () -> !monitoring.query(scraped).isEmpty());
        // 6.0 does not report its open-file limit.
        boolean noFileLimit = cluster.version().startsWith("6.");
        DashboardQueries.all().stream()
                .filter(query ->
                        !monitoring.query(query).isEmpty() || (noFileLimit && query.contains("open_files_ratio")))
                .forEach(ANSWERED_QUERIES::add);
    }
}
