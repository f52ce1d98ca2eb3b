/** Observations of how data is placed and moved among shards. */
@NullMarked
package io.mongowatch.model.sharding;

import org.jspecify.annotations.NullMarked;
