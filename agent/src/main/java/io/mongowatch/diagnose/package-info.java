/** Explains a slowdown: who is harmed, where the time goes, why, and who is to blame. It is pure. */
@NullMarked
package io.mongowatch.diagnose;

import org.jspecify.annotations.NullMarked;
