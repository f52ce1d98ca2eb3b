/**
 * Opens and ends episodes, and collects what the history is to keep. It knows nothing of who is told.
 */
@NullMarked
package io.mongowatch.engine.lifecycle;

import org.jspecify.annotations.NullMarked;
