/** The dry run of shard keys: one read-only sample, and a simulation on it. */
@NullMarked
package io.mongowatch.shardkey;

import org.jspecify.annotations.NullMarked;
