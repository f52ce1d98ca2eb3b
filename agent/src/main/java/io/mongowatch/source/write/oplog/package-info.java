/** The feed that tails each shard's oplog. It is exact and cheap, but the written values pass through it. */
@NullMarked
package io.mongowatch.source.write.oplog;

import org.jspecify.annotations.NullMarked;
