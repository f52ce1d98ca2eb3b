package io.mongowatch.model.sharding;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import java.util.Map;

/** Every watched sharded collection. */
public record ShardingMap(Map<Namespace, ShardedCollection> collections) implements Observation {}
