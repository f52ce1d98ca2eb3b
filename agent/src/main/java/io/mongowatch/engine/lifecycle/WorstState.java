package io.mongowatch.engine.lifecycle;

import static io.mongowatch.finding.EvidenceKeys.APP_NAME;
import static io.mongowatch.finding.EvidenceKeys.CAUSE;
import static io.mongowatch.finding.EvidenceKeys.NOTE;
import static io.mongowatch.finding.EvidenceKeys.RUNNING;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.engine.alerting.Gravity;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Evidence;
import io.mongowatch.finding.Outcome;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * What an episode keeps of its diagnoses: the worst, and what others knew of who is behind it. The last one tells
 * least, since a fault fades and its culprit leaves before the finding resolves.
 */
final class WorstState {
    /** A diagnosis that has lost sight of the culprit replaces one that names it only at this many times the size. */
    private static final double BLIND_FACTOR = 2;

    private WorstState() {}

    static Diagnosis of(Diagnosis kept, Diagnosis latest, DetectorSpec spec) {
        if (replaces(latest, kept, spec)) {
            return filled(latest, kept);
        }
        Diagnosis worst = filled(kept, latest);
        Evidence running = latest.evidence().get(RUNNING.name());
        if (running == null) {
            return worst;
        }
        Map<String, Evidence> evidence = new LinkedHashMap<>(worst.evidence());
        evidence.put(RUNNING.name(), running);
        return worst.withFacts(worst.culprit(), evidence);
    }

    private static boolean replaces(Diagnosis latest, Diagnosis kept, DetectorSpec spec) {
        if (latest.severity() != kept.severity()) {
            return latest.severity().compareTo(kept.severity()) < 0;
        }
        // The last account of a job is the whole account.
        if (latest.course().outcome() != Outcome.CLEARED) {
            return true;
        }
        boolean blinder = latest.culprit().isEmpty() && !kept.culprit().isEmpty();
        if (spec.sizeOf(kept).isPresent()) {
            double factor = blinder ? BLIND_FACTOR : 1;
            return spec.sizeOf(latest).orElse(0) >= factor * spec.sizeOf(kept).getAsDouble();
        }
        double roomBefore = Gravity.of(kept, spec).room().orElse(Double.MAX_VALUE);
        return !blinder && Gravity.of(latest, spec).room().orElse(0) <= roomBefore;
    }

    /** Figures belong to one moment and are never mixed. Nor is what is known of two different culprits. */
    static Diagnosis filled(Diagnosis main, Diagnosis other) {
        boolean unblamed = main.culprit().isEmpty() && !other.culprit().isEmpty();
        if (!unblamed && !main.culprit().equals(other.culprit())) {
            return main;
        }
        Map<String, Evidence> evidence = new LinkedHashMap<>(main.evidence());
        other.evidence().forEach((name, value) -> {
            if (unblamed && name.equals(CAUSE.name())) {
                evidence.put(name, value);
            } else if (isAboutWho(value) && !name.equals(NOTE.name())) {
                evidence.putIfAbsent(name, value);
            }
        });
        if (!main.has(APP_NAME) && other.has(APP_NAME) && !other.has(NOTE)) {
            // The note said why the application is not known.
            evidence.remove(NOTE.name());
        }
        return main.withFacts(unblamed ? other.culprit() : main.culprit(), evidence);
    }

    private static boolean isAboutWho(Evidence value) {
        return !(value instanceof Evidence.Amount || value instanceof Evidence.Table || value instanceof Evidence.Flag);
    }
}
