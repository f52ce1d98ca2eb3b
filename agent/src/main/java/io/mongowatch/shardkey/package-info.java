/** The dry run of shard keys: one read-only sample, and a simulation on it. It uses the model, the settings' error, the gateway and the sources' BSON order. */
@NullMarked
package io.mongowatch.shardkey;

import org.jspecify.annotations.NullMarked;
