/** Detectors of load and data that lie badly across shards. */
@NullMarked
package io.mongowatch.detect.sharding;

import org.jspecify.annotations.NullMarked;
