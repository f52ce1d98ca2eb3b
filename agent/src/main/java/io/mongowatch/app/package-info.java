/** The commands, and the wiring of all other packages. */
@NullMarked
package io.mongowatch.app;

import org.jspecify.annotations.NullMarked;
