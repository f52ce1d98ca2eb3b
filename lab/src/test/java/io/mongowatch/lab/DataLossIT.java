package io.mongowatch.lab;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.incident.LossScenarios;
import io.mongowatch.lab.incident.Wave;
import io.vertx.core.json.JsonObject;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Losses and their look-alikes, in the first minute of two agents: one on change streams and one on the oplog. */
@Tag("long")
class DataLossIT {
    @Test
    void onAReplicaSetEachLossPagesOnceAndNamesItsApplication() {
        List<JsonObject> losses = play(new Wave(
                "losses",
                Layout.replicaSet().mongod("--setParameter", "ttlMonitorSleepSecs=5"),
                "",
                50,
                List.of(
                        new LossScenarios.Lost("deleteMany", 100_000, false, false),
                        new LossScenarios.Lost("drop", 12_000, false, true),
                        new LossScenarios.Lost("dropDatabase", 12_000, false, false),
                        new LossScenarios.EverythingExpires(100_000),
                        new LossScenarios.DrainedQueue(),
                        new LossScenarios.ScratchAndUnused(100_000),
                        new LossScenarios.Replaced("$out"),
                        new LossScenarios.Replaced("rename"),
                        new LossScenarios.Replaced("move"))));
        assertThat(losses)
                .allSatisfy(loss -> assertThat(loss.getString("summary")).contains(" from lab-shop ", "oplog reaches"));
    }

    @Test
    void onAShardedClusterEachLossPagesOnceAndNoMoveDoes() {
        assertThat(play(Wave.LOSSES)).hasSize(3);
    }

    private static List<JsonObject> play(Wave wave) {
        return BothFeeds.play(wave).stream()
                .filter(finding -> finding.getString("kind").equals("data_loss"))
                .toList();
    }
}
