package io.mongowatch.lab;

import static io.mongowatch.lab.SharedCluster.keptTo;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.incident.PlanScenarios;
import io.mongowatch.lab.incident.RepetitionScenarios;
import io.mongowatch.lab.incident.ScanScenarios;
import io.mongowatch.lab.incident.UpkeepScenarios;
import io.mongowatch.lab.incident.Wave;
import io.mongowatch.lab.incident.WaveRun;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Faults that take a minute or more to show and need no cluster to themselves, so they wait beside other tests. */
abstract class SlowFaultCases {
    private static final Wave WAVE = new Wave(
            "slow faults",
            Layout.replicaSet(),
            // The names that scenarios draw for their databases.
            "namespaces: {include: ['shop_*', 'school_*', 'fleet_*', 'forum_*']}\n"
                    + "detectors: {cursor_leak: on, retry_loop: on}",
            0,
            List.of(
                    new UpkeepScenarios.NothingExpires(false),
                    new UpkeepScenarios.CounterInTransactions(),
                    new ScanScenarios.TurnsByAnUnindexedField(),
                    new RepetitionScenarios.RetriedDuplicate(),
                    new RepetitionScenarios.AbandonedCursors(),
                    new PlanScenarios.LostIndex(true)));

    private final SharedCluster shared;

    SlowFaultCases(SharedCluster shared) {
        this.shared = shared;
    }

    @Test
    @Finds({"ttl_backlog", "hot_document", "query_scan", "retry_loop", "cursor_leak", "plan_regression"})
    void findsEachWithItsCulpritAndNothingElse() {
        Cluster cluster = shared.cluster();
        Scorecard card = new Scorecard();
        try (WaveRun run = new WaveRun(WAVE, cluster.client(), cluster, 1);
                AgentProcess agent = shared.watch(keptTo("wave", WAVE.settings()))) {
            run.watch(agent, WAVE.seconds(), finding -> {});
            card.add(run);
            ServedEvidence.assertListedInTheManual(agent.findings());
            Mongosh.confirmAll(cluster, agent);
        }
        System.out.println(card.table());
        assertThat(card.faults(Scorecard.CROWDED_PATIENCE)).isEmpty();
    }
}
