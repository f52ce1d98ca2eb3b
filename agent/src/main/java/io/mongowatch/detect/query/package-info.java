/** Detectors of operations that search too widely. */
@NullMarked
package io.mongowatch.detect.query;

import org.jspecify.annotations.NullMarked;
