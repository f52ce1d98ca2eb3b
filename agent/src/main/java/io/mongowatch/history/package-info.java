/**
 * What outlives the process: episodes, events, hourly figures and the state. It is the only code that writes to disk.
 */
@NullMarked
package io.mongowatch.history;

import org.jspecify.annotations.NullMarked;
