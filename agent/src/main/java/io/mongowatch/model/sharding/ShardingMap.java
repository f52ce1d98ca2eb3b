package io.mongowatch.model.sharding;

import io.mongowatch.model.Fact;
import io.mongowatch.model.Namespace;
import java.util.Map;

/** Every watched sharded collection. */
public record ShardingMap(Map<Namespace, ShardedCollection> collections) implements Fact {}
