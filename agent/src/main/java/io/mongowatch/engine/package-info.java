/**
 * Feeds the detectors, holds each finding's life cycle and publishes the snapshot. It uses the model and the detectors,
 * and is told the time.
 */
@NullMarked
package io.mongowatch.engine;

import org.jspecify.annotations.NullMarked;
