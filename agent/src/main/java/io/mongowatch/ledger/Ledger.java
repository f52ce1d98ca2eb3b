package io.mongowatch.ledger;

import io.mongowatch.model.Observation;

/** What several detectors judge. An engine has one of each kind, and shows it each observation before the detectors. */
public interface Ledger {
    void observe(Observation observation);

    /** Called once a round, before the detectors judge. */
    default void nextRound() {}

    /** Called once a round, after the detectors have judged. It is the time to ask for probes. */
    default void endRound() {}

    /** Gives back any memory that it took beyond {@link LedgerHost#memory}. It is not used again. */
    default void close() {}
}
