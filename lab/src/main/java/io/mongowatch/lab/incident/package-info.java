/** The faults and their healthy look-alikes, each a small class, and the means to play them. */
@NullMarked
package io.mongowatch.lab.incident;

import org.jspecify.annotations.NullMarked;
