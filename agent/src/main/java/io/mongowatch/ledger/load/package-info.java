/** Sums each member's load over the last minutes. */
@NullMarked
package io.mongowatch.ledger.load;

import org.jspecify.annotations.NullMarked;
