/** All that people and programs read: metrics, JSON, terminal text and alerts. It uses only the model. */
@NullMarked
package io.mongowatch.output;

import org.jspecify.annotations.NullMarked;
