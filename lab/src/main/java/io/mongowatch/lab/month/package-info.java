/** A simulated month: a made-up cluster, the real engine and history, and a judge of who was told what. */
@NullMarked
package io.mongowatch.lab.month;

import org.jspecify.annotations.NullMarked;
