/** The benchmark. Each figure is set beside a baseline from the same run. */
@NullMarked
package io.mongowatch.lab.bench;

import org.jspecify.annotations.NullMarked;
