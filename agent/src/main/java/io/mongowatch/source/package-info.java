/**
 * The change streams, polls and probes: each one's command, schedule and parser. Differences between server versions
 * end here. It may use {@code model}, {@code mongo} and BSON, and runs on the watcher's event loop.
 */
@NullMarked
package io.mongowatch.source;

import org.jspecify.annotations.NullMarked;
