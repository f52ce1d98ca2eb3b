/** The feed of writes that reads change streams. */
@NullMarked
package io.mongowatch.source.write.changestream;

import org.jspecify.annotations.NullMarked;
