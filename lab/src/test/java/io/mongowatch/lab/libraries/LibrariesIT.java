package io.mongowatch.lab.libraries;

import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Await;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Scratch;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Real libraries, used well and badly on one cluster. The loads follow their manuals and not the detectors. */
@Tag("long")
class LibrariesIT {
    private static final int AT_LEAST_SECONDS = 330;
    private static final int AT_MOST_SECONDS = 420;

    @Test
    void healthyUseNeverAlertsAndMisuseIsNamed() {
        try (Cluster cluster = Layout.sharded(2).start();
                Workload workload = new Workload()) {
            workload.setUp(cluster, Workload.USES);
            Path settings = Scratch.file("settings.yml", "alerts: {after: 150s}");
            try (AgentProcess agent = AgentProcess.watching(
                    cluster, "--cluster.role=on", "--config.file=" + settings, "--state.dir=" + Scratch.directory())) {
                workload.start();
                Sightings seen = watch(agent);
                long peakKibibytes = agent.process().status("VmHWM");
                System.out.println(seen.table() + "peak resident KiB: " + peakKibibytes);

                SoftAssertions.assertSoftly(softly -> {
                    softly.assertThat(workload.problems()).as("the workload").isEmpty();
                    softly.assertThat(seen.falseAlerts()).as("false alerts").isEmpty();
                    softly.assertThat(seen.misses()).as("missed misuse").isEmpty();
                    softly.assertThat(agent.metric("mongowatch_detector_errors_total"))
                            .as("detector errors")
                            .isZero();
                    softly.assertThat(peakKibibytes).as("peak resident KiB").isLessThan(200 * 1024);
                });
            }
        }
    }

    /** Looks more often than the agent makes a snapshot, so that no alert slips by. */
    private static Sightings watch(AgentProcess agent) {
        Sightings seen = new Sightings();
        long start = System.nanoTime();
        long seconds = 0;
        while (seconds < AT_LEAST_SECONDS
                || (seconds < AT_MOST_SECONDS && !seen.misses().isEmpty())) {
            Await.pause(500);
            seconds = TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start);
            seen.add(agent.findings(), seconds);
        }
        return seen;
    }
}
