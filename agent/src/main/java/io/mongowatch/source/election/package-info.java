/** How agents find each other and settle on one watcher, without writing anything. */
@NullMarked
package io.mongowatch.source.election;

import org.jspecify.annotations.NullMarked;
