package io.mongowatch.engine.run;

import io.mongowatch.model.Probe;
import io.mongowatch.model.ProbeOutcome;
import io.mongowatch.model.Subject;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.SubjectMaps;
import java.time.Duration;

/** When a probe that a detector wants in every round is worth sending again. */
final class ProbeRests {
    private static final int EAGER_TRIES = 12;
    private static final long EAGER_MILLIS = 5000;
    private static final long PATIENT_MILLIS = 120_000;

    private final SubjectMap<Probe, Long> answeredMillis;
    private final SubjectMap<Subject, Tries> sampled;

    private record Tries(int count, long lastMillis) {}

    ProbeRests(SubjectMaps memory) {
        answeredMillis = memory.cache(at -> 32);
        sampled = memory.cache(tries -> 32);
    }

    boolean hasRested(Probe probe, Duration rest, long now) {
        return now - answeredMillis.touch(probe, () -> now - rest.toMillis()) >= rest.toMillis();
    }

    void finished(ProbeOutcome outcome, long now) {
        if (outcome.result() == ProbeOutcome.Result.ANSWERED && answeredMillis.get(outcome.probe()) != null) {
            answeredMillis.put(outcome.probe(), now);
        }
    }

    /** Whether to sample for a subject now: often at first, and seldom once that has shown nothing. */
    boolean takeSampleTurn(Subject subject, long now) {
        Tries before = sampled.find(subject)
                .filter(tries -> now - tries.lastMillis() < 10 * PATIENT_MILLIS)
                .orElse(new Tries(0, 0));
        if (now - before.lastMillis() < (before.count() < EAGER_TRIES ? EAGER_MILLIS : PATIENT_MILLIS)) {
            return false;
        }
        sampled.put(subject, new Tries(before.count() + 1, now));
        return true;
    }
}
