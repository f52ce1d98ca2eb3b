package io.mongowatch.model.write;

/** An update or a delete of several documents that the log shows to have reached its end on one shard. */
public record FinishedWrite(boolean delete, double documents) {}
