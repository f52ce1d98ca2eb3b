/** Detectors of single documents that are large or growing. */
@NullMarked
package io.mongowatch.detect.document;

import org.jspecify.annotations.NullMarked;
