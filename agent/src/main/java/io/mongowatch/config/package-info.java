/** Turns flags, the environment and files into immutable settings. */
@NullMarked
package io.mongowatch.config;

import org.jspecify.annotations.NullMarked;
