/**
 * The values that flow between the other packages. It uses the JDK alone.
 *
 * <p>Two conventions hold throughout: what a server did not report is an empty optional, never zero or NaN, and a time
 * named {@code ...Millis} is on the agent's monotonic clock.
 */
@NullMarked
package io.mongowatch.model;

import org.jspecify.annotations.NullMarked;
