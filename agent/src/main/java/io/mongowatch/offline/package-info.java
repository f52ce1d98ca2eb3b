/** The post-mortem: reads the servers' own files, and replays them through an engine. It never uses a connection. */
@NullMarked
package io.mongowatch.offline;

import org.jspecify.annotations.NullMarked;
