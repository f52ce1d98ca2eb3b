/** Parsers for samples of the running operations, and for a member's counters. */
@NullMarked
package io.mongowatch.parse.load;

import org.jspecify.annotations.NullMarked;
