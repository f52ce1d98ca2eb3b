package io.mongowatch.model.member;

import io.mongowatch.model.Fact;

/**
 * Counters of the agent's own mongos. Inserts are left out, because a healthy batch spans shards.
 *
 * @param targeted queries, updates and deletes that went to one shard
 * @param scattered those that went to several
 * @param ownQueries the agent's own queries on user collections, which may be among them
 */
public record RouterStatus(
        long atMillis, String host, double uptimeSeconds, double targeted, double scattered, double ownQueries)
        implements Fact {}
