/** Samples every data-bearing member, at a steady pace. */
@NullMarked
package io.mongowatch.source.load;

import org.jspecify.annotations.NullMarked;
