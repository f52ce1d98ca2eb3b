/** Real servers and agents as child processes on loopback. Everything started here is stopped when the JVM ends. */
@NullMarked
package io.mongowatch.lab.cluster;

import org.jspecify.annotations.NullMarked;
