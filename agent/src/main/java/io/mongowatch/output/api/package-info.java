/**
 * The JSON of the API and of {@code check}. Its field names are part of the manual.
 */
@NullMarked
package io.mongowatch.output.api;

import org.jspecify.annotations.NullMarked;
