/** The state file: what survives a restart. It uses the model and JSON, and is the only code that writes to disk. */
@NullMarked
package io.mongowatch.history;

import org.jspecify.annotations.NullMarked;
