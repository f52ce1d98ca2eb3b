/** Observations of running and logged operations. */
@NullMarked
package io.mongowatch.model.operation;

import org.jspecify.annotations.NullMarked;
