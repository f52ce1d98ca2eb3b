/**
 * The lab's commands: demo, scorecard, benchmark and generated files. The lab is the only code that writes to MongoDB.
 */
@NullMarked
package io.mongowatch.lab;

import org.jspecify.annotations.NullMarked;
