/** Parses what a deployment says of itself: its shards, its id, and the agents that watch it. */
@NullMarked
package io.mongowatch.parse.cluster;

import org.jspecify.annotations.NullMarked;
