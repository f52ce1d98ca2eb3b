package io.mongowatch.model.load;

import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;

/** A read was caught asking for one value of the first field of a collection's shard key. */
public record ReadKey(Namespace namespace, String shard, Key value) implements Observation {}
