package io.mongowatch.model;

import java.util.Map;

/** Every watched sharded collection. */
public record ShardingMap(Map<Namespace, ShardedCollection> collections) implements Observation {}
