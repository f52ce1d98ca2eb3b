/** Detectors that judge the members' load. */
@NullMarked
package io.mongowatch.detect.load;

import org.jspecify.annotations.NullMarked;
