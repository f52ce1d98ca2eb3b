package io.mongowatch.ledger;

import io.mongowatch.model.Inventory;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Tuning;
import io.mongowatch.signal.SubjectMaps;

/** What the engine does for one ledger. */
public interface LedgerHost {
    long now();

    /** Whether the observations are those of a replay. */
    boolean isPast();

    /** The settings, in which a detector that was turned off is still on where it runs to see an alert end. */
    Tuning tuning();

    Inventory inventory();

    /** A subject that is evicted from these maps becomes unknown to every detector that judges the ledger. */
    SubjectMaps memory();

    /**
     * Asks for an answer that verdicts need. Ask in every round until it comes. While the probe fails, its subject is
     * unknown to every detector that judges the ledger.
     *
     * @return whether it was sent now
     */
    boolean ask(Probe probe);

    /** The same, for an answer whose failure changes no verdict. */
    boolean askForDetail(Probe probe);
}
