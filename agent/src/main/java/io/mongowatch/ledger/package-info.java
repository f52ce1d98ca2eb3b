/**
 * Sums up what several rules share, so that nothing is counted or asked for twice. It is as pure as the detectors
 * are, and gives no verdicts.
 */
@NullMarked
package io.mongowatch.ledger;

import org.jspecify.annotations.NullMarked;
