/** The detectors, and the windows that they share. They are pure: no I/O, clock, threads or BSON, and only the model. */
@NullMarked
package io.mongowatch.detect;

import org.jspecify.annotations.NullMarked;
