/** Detectors of documents whose shape does not suit their collection. */
@NullMarked
package io.mongowatch.detect.schema;

import org.jspecify.annotations.NullMarked;
