/** Measures index advice by building the indexes. */
@NullMarked
package io.mongowatch.lab.advice;

import org.jspecify.annotations.NullMarked;
