/**
 * Keeps what is known of the sizes of single documents, and decides which to measure next. Two detectors and the
 * views of the collections read it.
 */
@NullMarked
package io.mongowatch.ledger.document;

import org.jspecify.annotations.NullMarked;
