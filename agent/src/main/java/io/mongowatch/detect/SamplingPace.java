package io.mongowatch.detect;

import io.mongowatch.model.Probe;
import io.mongowatch.model.Subject;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.SubjectMaps;

/** Asks for a series of samples on behalf of a subject: often at first, and seldom once that has shown nothing. */
public final class SamplingPace {
    private static final int EAGER_TRIES = 12;
    private static final double EAGER_SECONDS = 5;
    private static final double PATIENT_SECONDS = 120;

    private final SubjectMap<Subject, Tries> tries;

    private record Tries(int count, long lastMillis) {}

    public SamplingPace(SubjectMaps memory) {
        tries = memory.cache(tried -> 32);
    }

    public void seek(Subject subject, Assessment assessment) {
        Tries before = tries.find(subject)
                .filter(tried -> assessment.secondsSince(tried.lastMillis()) < 10 * PATIENT_SECONDS)
                .orElse(new Tries(0, 0));
        if (assessment.secondsSince(before.lastMillis())
                >= (before.count() < EAGER_TRIES ? EAGER_SECONDS : PATIENT_SECONDS)) {
            assessment.askForDetail(new Probe.SampleOperations());
            tries.put(subject, new Tries(before.count() + 1, assessment.now()));
        }
    }

    public void found(Subject subject) {
        tries.remove(subject);
    }
}
