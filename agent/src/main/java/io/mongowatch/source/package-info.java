/** The feeds of writes, polls and probes: each one's command and its cost. */
@NullMarked
package io.mongowatch.source;

import org.jspecify.annotations.NullMarked;
