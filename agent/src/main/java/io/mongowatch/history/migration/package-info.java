/**
 * Reads the formats that the agent no longer writes. What it reads is kept until the history holds it.
 */
@NullMarked
package io.mongowatch.history.migration;

import org.jspecify.annotations.NullMarked;
