@NullMarked
package io.mongowatch.ledger.query;

import org.jspecify.annotations.NullMarked;
