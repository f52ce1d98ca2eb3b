/** Detectors of writes that change far more than they need to. */
@NullMarked
package io.mongowatch.detect.write;

import org.jspecify.annotations.NullMarked;
