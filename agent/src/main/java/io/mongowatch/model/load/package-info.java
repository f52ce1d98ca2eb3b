/** Observations of where a member's time goes: samples of its operations, and its counters. */
@NullMarked
package io.mongowatch.model.load;

import org.jspecify.annotations.NullMarked;
