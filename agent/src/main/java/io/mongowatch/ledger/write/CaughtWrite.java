package io.mongowatch.ledger.write;

import io.mongowatch.model.operation.Operations;

/** A multi-document write that a list of operations showed running. */
public record CaughtWrite(Operations.Operation operation, long beganMillis) {
    /** The start of a burst that began with it. */
    long startMillis() {
        return beganMillis / 1000 * 1000 - 1000;
    }
}
