/** Detectors of members and replica sets that run short of something. */
@NullMarked
package io.mongowatch.detect.member;

import org.jspecify.annotations.NullMarked;
