/** Parses the config database, and the replies about the balancer, reshards and shard-key values. */
@NullMarked
package io.mongowatch.parse.sharding;

import org.jspecify.annotations.NullMarked;
