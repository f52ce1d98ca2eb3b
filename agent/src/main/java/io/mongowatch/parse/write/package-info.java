/**
 * Turns change events and oplog entries into writes, reading each reply where it lies in memory. It copies keys and
 * paths, and of any other value takes only the size.
 */
@NullMarked
package io.mongowatch.parse.write;

import org.jspecify.annotations.NullMarked;
