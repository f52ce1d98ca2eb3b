/** Polls of the config database, and probes of shard-key values. */
@NullMarked
package io.mongowatch.source.sharding;

import org.jspecify.annotations.NullMarked;
