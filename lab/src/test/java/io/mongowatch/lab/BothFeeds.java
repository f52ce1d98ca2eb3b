package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.pause;

import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Logins;
import io.mongowatch.lab.incident.Wave;
import io.mongowatch.lab.incident.WaveRun;
import io.vertx.core.json.JsonObject;
import java.util.List;
import org.assertj.core.api.SoftAssertions;

/** Plays a wave in the first minute of two agents with least privilege: one on change streams and one on the oplog. */
final class BothFeeds {
    /** The two agents poll at different moments. */
    private static final int AGREED_WITHIN_SECONDS = 20;

    private BothFeeds() {}

    /** Checks the first agent against the wave and the second against the first, and returns the second's findings. */
    static List<JsonObject> play(Wave wave) {
        try (Cluster cluster = wave.layout().auth().start();
                WaveRun run = new WaveRun(wave, cluster.client(), cluster, 1)) {
            var login = Logins.leastPrivilege(cluster, "--oplog");
            try (AgentProcess streams = new AgentProcess(login, "--cluster.role", "on");
                    AgentProcess oplog = new AgentProcess(login, "--stream.mode", "oplog", "--cluster.role", "on")) {
                streams.awaitSight();
                oplog.awaitSight();
                run.watch(streams, wave.seconds(), finding -> System.out.println(finding.getString("summary")));
                run.outcomes()
                        .forEach(outcome -> System.out.println(outcome.scenario() + ": " + outcome.description()));
                for (int i = 0; i < AGREED_WITHIN_SECONDS && !faults(oplog).equals(faults(streams)); i++) {
                    pause(1000);
                }
                SoftAssertions.assertSoftly(softly -> {
                    softly.assertThat(run.outcomes()).allMatch(WaveRun.Outcome::passed);
                    softly.assertThat(run.falseFindings()).isEmpty();
                    softly.assertThat(run.falseAlerts()).isEmpty();
                    softly.assertThat(faults(oplog)).isEqualTo(faults(streams));
                });
                return oplog.findings();
            }
        }
    }

    private static List<String> faults(AgentProcess agent) {
        return agent.findings().stream()
                .filter(finding -> finding.getBoolean("alerting")
                        || finding.getString("kind").equals("hot_document"))
                .map(finding -> finding.getString("kind") + " " + finding.getString("namespace"))
                .sorted()
                .toList();
    }
}
