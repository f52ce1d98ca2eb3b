/**
 * Puts findings and figures together for the outputs. It judges nothing.
 */
@NullMarked
package io.mongowatch.engine.view;

import org.jspecify.annotations.NullMarked;
