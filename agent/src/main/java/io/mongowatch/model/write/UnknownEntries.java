package io.mongowatch.model.write;

import io.mongowatch.model.Observation;

/** Oplog entries whose form the agent does not know. They were skipped, and may have held writes. */
public record UnknownEntries(int count) implements Observation {}
