package io.mongowatch.lab;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Detectors;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.LabException;
import io.mongowatch.lab.cluster.Logins;
import io.mongowatch.lab.cluster.Scratch;
import io.mongowatch.lab.incident.Wave;
import io.mongowatch.lab.incident.WaveRun;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Plays waves, each on a fresh cluster, and tallies by kind what was found. */
final class Scorecard {
    /** Scenarios' deadlines are set for small waves on an idle machine. Among many others, each gets twice as long. */
    static final double CROWDED_PATIENCE = 2;

    private final List<WaveRun.Outcome> outcomes = new ArrayList<>();
    private final List<JsonObject> falseFindings = new ArrayList<>();
    private final List<JsonObject> falseAlerts = new ArrayList<>();
    private String version = "";

    /** Lets a test observe a wave. It must run {@code watch} once. */
    interface WaveObserver {
        void observe(Cluster cluster, AgentProcess agent, Runnable watch);
    }

    /** The cluster has authentication, and the agent only the grants that it prints. */
    void play(Wave wave, long seed, WaveObserver observer) {
        try (Cluster cluster = wave.layout().auth().start();
                WaveRun run = new WaveRun(wave, cluster.client(), cluster, seed);
                AgentProcess agent = new AgentProcess(
                                Logins.leastPrivilege(cluster),
                                "--config.file",
                                Scratch.file("mongowatch.yml", wave.settings()).toString())
                        .awaitSight()) {
            version = cluster.version();
            observer.observe(cluster, agent, () -> run.watch(agent, wave.seconds(), finding -> {}));
            if (agent.metric("mongowatch_detector_errors_total") > 0) {
                throw new LabException("a detector failed: " + agent.process().output());
            }
            add(run);
        }
    }

    void add(WaveRun run) {
        outcomes.addAll(run.outcomes());
        falseFindings.addAll(run.falseFindings());
        falseAlerts.addAll(run.falseAlerts());
    }

    /** A line for each expectation that was missed, late or wrong, and for each false finding or alert. */
    List<String> faults() {
        return faults(1);
    }

    /** The same, with each deadline multiplied by the patience. */
    List<String> faults(double patience) {
        return Stream.of(
                        outcomes.stream()
                                .filter(outcome -> !outcome.passed(patience))
                                .map(outcome -> outcome.description() + " " + outcome),
                        describe("FALSE ", falseFindings),
                        describe("FALSE ALERT ", falseAlerts))
                .flatMap(lines -> lines)
                .toList();
    }

    private static Stream<String> describe(String prefix, List<JsonObject> findings) {
        return findings.stream()
                .map(finding -> prefix + finding.getString("summary") + " " + finding.getJsonObject("evidence"));
    }

    private static long count(List<JsonObject> findings, String kind) {
        return findings.stream()
                .filter(finding -> finding.getString("kind").equals(kind))
                .count();
    }

    String table() {
        StringBuilder table = new StringBuilder("MongoDB " + version
                + "\n\n| Kind | Found | Right culprit | Slowest, s | False findings | False alerts |\n"
                + "|---|---|---|---|---|---|\n");
        for (DetectorSpec spec : Detectors.specs()) {
            List<WaveRun.Outcome> own = outcomes.stream()
                    .filter(outcome -> outcome.kind().equals(spec.kind()))
                    .toList();
            long wrong = count(falseFindings, spec.kind());
            long alerted = count(falseAlerts, spec.kind());
            if (!own.isEmpty() || wrong + alerted > 0) {
                table.append(String.format(
                        "| %s | %d of %d | %d | %.0f | %d | %d |%n",
                        spec.kind(),
                        own.stream()
                                .filter(outcome -> !Double.isNaN(outcome.seconds()))
                                .count(),
                        own.size(),
                        own.stream().filter(WaveRun.Outcome::rightCulprit).count(),
                        own.stream().mapToDouble(WaveRun.Outcome::seconds).max().orElse(Double.NaN),
                        wrong,
                        alerted));
            }
        }
        return table.toString();
    }
}
