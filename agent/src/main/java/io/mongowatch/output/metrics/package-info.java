/**
 * The Prometheus scrape. It reads the latest snapshot and sends no query.
 */
@NullMarked
package io.mongowatch.output.metrics;

import org.jspecify.annotations.NullMarked;
