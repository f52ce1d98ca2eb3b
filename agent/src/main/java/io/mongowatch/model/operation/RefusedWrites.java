package io.mongowatch.model.operation;

import io.mongowatch.model.Observation;

/**
 * Writes that a shard's log shows as refused at the size limit since it was last read. The lines name no collection.
 */
public record RefusedWrites(String shard, double count, long firstMillis, long lastMillis) implements Observation {}
