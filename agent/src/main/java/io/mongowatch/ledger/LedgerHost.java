package io.mongowatch.ledger;

import io.mongowatch.model.Inventory;
import io.mongowatch.model.Tuning;
import io.mongowatch.signal.SubjectMaps;

/** What the engine does for one ledger. */
public interface LedgerHost {
    long now();

    /** Whether the observations are those of a replay. */
    boolean isPast();

    Tuning tuning();

    Inventory inventory();

    /** A subject that is evicted from these maps becomes unknown to every detector that judges the ledger. */
    SubjectMaps memory();
}
