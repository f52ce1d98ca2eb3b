package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Monitoring;
import io.mongowatch.lab.cluster.Programs;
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
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Every incident and look-alike, with authentication and exactly the printed grants. Prometheus scrapes all the while.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class IncidentsIT {
    private static final Set<String> ANSWERED = new HashSet<>();
    private static final Queue<JsonObject> SERVED = new ConcurrentLinkedQueue<>();

    /** Fails at once, and not after each wave has been played. */
    @BeforeAll
    static void findMongosh() {
        Programs.mongosh();
    }

    static Stream<Named<Wave>> waves() {
        return Wave.QUICK.stream().map(wave -> Named.of(wave.name(), wave));
    }

    @Order(1)
    @ParameterizedTest
    @MethodSource("waves")
    void findsEachFaultWithItsCulpritAndNothingElse(Wave wave) {
        Scorecard card = new Scorecard();
        card.play(wave, 1, (cluster, agent, watch) -> {
            try (Monitoring monitoring = new Monitoring(agent.url()).scraping(List.of(agent))) {
                watchAndReadOutput(agent, watch);
                double judged = agent.metric("mongowatch_snapshot_timestamp_seconds");
                until(
                        "a scrape",
                        20,
                        () -> !monitoring
                                .query("mongowatch_snapshot_timestamp_seconds >= " + judged)
                                .isEmpty());
                DashboardQueries.all().stream()
                        // 6.0 does not report its open-file limit.
                        .filter(query -> !monitoring.query(query).isEmpty()
                                || (cluster.version().startsWith("6.") && query.contains("open_files_ratio")))
                        .forEach(ANSWERED::add);
                Mongosh.confirmAll(cluster, agent);
            }
            assertThat(cluster.nodes())
                    .allSatisfy(node -> assertThat(node.process()
                                    .output()
                                    .lines()
                                    .filter(line -> line.contains("not authorized") && line.contains("\"id\":20436")))
                            .isEmpty());
        });
        System.out.println(card.table());
        assertThat(card.faults()).isEmpty();
    }

    @Order(2)
    @Test
    void everyDashboardQueryHasReturnedData() {
        assertThat(DashboardQueries.all().stream()
                        // These take days of history, which DashboardTablesIT gives them.
                        .filter(query -> !query.contains(" offset ") && !query.contains("disk_full_seconds"))
                        .filter(query -> !ANSWERED.contains(query)))
                .isEmpty();
    }

    @Order(3)
    @Test
    void theManualListsEveryFieldOfEvidenceThatWasServed() {
        ServedEvidence.assertListedInTheManual(SERVED);
    }

    private static void watchAndReadOutput(AgentProcess agent, Runnable watch) {
        ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
        timer.scheduleWithFixedDelay(() -> SERVED.addAll(agent.findings()), 0, 2, TimeUnit.SECONDS);
        try {
            watch.run();
        } finally {
            timer.shutdown();
        }
        SERVED.addAll(agent.findings());
    }
}
