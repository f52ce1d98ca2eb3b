/** Records what real servers answer to the agent's commands, for the agent's unit tests. It uses {@code cluster}. */
@NullMarked
package io.mongowatch.lab.record;

import org.jspecify.annotations.NullMarked;
