package io.mongowatch.detect;

import static java.util.stream.Collectors.joining;

import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Severity;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Source;
import io.mongowatch.model.Threshold;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * A detector's declaration. Settings, alert rules, dashboard panels and the reference docs are made from it.
 *
 * @param sees what it reports, in a sentence
 * @param cannotSee what it misses
 * @param needs the sources without which its verdict is unknown
 * @param warmup how long those sources must be readable before silence means fine
 * @param causedBy the kinds of finding that can explain this one, likeliest first
 */
public record DetectorSpec(
        String kind,
        String title,
        String sees,
        String cannotSee,
        String remedy,
        List<Source> needs,
        Duration warmup,
        List<Threshold> thresholds,
        List<Metric> metrics,
        List<String> causedBy) {
    public Diagnosis.Builder diagnose(Severity severity, Object... subject) {
        return Diagnosis.of(kind, remedy, severity, subject);
    }

    /** Whether every agent runs this against its own mongos, whatever its role. */
    public boolean isLocal() {
        return needs.stream().allMatch(Source::isLocal);
    }

    /** The name of the alert for a kind of finding, and of its runbook. */
    public static String alertName(String kind) {
        return "Mongo"
                + Stream.of(kind.split("_"))
                        .map(word -> Character.toUpperCase(word.charAt(0)) + word.substring(1))
                        .collect(joining());
    }
}
