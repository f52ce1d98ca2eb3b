/** The detectors. They are pure: no I/O, clock, threads or BSON. */
@NullMarked
package io.mongowatch.detect;

import org.jspecify.annotations.NullMarked;
