/** The feeds of writes, polls and probes: each one's command, schedule and parser. Differences between server versions end here. */
@NullMarked
package io.mongowatch.source;

import org.jspecify.annotations.NullMarked;
