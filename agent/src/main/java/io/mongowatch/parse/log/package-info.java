/**
 * Reads the lines of a server's log, whether they came from {@code getLog} or from a file. The lines hold users'
 * values, so neither they nor the filters taken from them may be kept.
 */
@NullMarked
package io.mongowatch.parse.log;

import org.jspecify.annotations.NullMarked;
