/** All that people and programs read: metrics, JSON, terminal text and alerts. */
@NullMarked
package io.mongowatch.output;

import org.jspecify.annotations.NullMarked;
