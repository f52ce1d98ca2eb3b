/** Observations of writes, whichever feed they came from. */
@NullMarked
package io.mongowatch.model.write;

import org.jspecify.annotations.NullMarked;
