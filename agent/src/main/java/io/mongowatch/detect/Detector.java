package io.mongowatch.detect;

import io.mongowatch.model.Observation;

/** Judges one kind of fault from observations alone. Its state is bounded. */
public interface Detector {
    DetectorSpec spec();

    /** Takes one observation, which the inventory already holds. */
    default void observe(Observation observation, Assessment round) {}

    /** Reports all that is firing now, and its measurements. Called once a second. */
    void assess(Assessment round);
}
