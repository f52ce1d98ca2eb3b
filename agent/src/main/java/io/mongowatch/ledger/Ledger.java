package io.mongowatch.ledger;

import io.mongowatch.model.Observation;

/** What several detectors judge. An engine has one of each kind, and shows it each observation before the detectors. */
public interface Ledger {
    void observe(Observation observation);
}
