/** Replays the oplog's window through the detectors, to find what happened before the agent watched. */
@NullMarked
package io.mongowatch.lookback;

import org.jspecify.annotations.NullMarked;
