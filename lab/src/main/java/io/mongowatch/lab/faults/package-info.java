/** Breaks a real cluster and its agents again and again, and checks after each fault what the agents promise. */
@NullMarked
package io.mongowatch.lab.faults;

import org.jspecify.annotations.NullMarked;
