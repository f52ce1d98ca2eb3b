/** Turns flags, the environment and files into immutable settings. It may use {@code model}. */
@NullMarked
package io.mongowatch.config;

import org.jspecify.annotations.NullMarked;
