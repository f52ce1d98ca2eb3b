/**
 * Reads commands for their shapes, and the rows of {@code $currentOp} for what runs and what waits. It is given the
 * rows, and never asks a server.
 */
@NullMarked
package io.mongowatch.parse.operation;

import org.jspecify.annotations.NullMarked;
