/**
 * The values that flow between the other packages. It uses the JDK alone.
 *
 * <p>Two conventions hold throughout: a {@code double} that the server did not report is NaN, never zero, and a time
 * named {@code ...Millis} is epoch milliseconds on the agent's clock.
 */
@NullMarked
package io.mongowatch.model;

import org.jspecify.annotations.NullMarked;
