/**
 * Follows what the stream of writes adds up to: runs of bulk writes, and who fills the oplog. It reads the summary of
 * each batch, and never a single write.
 */
@NullMarked
package io.mongowatch.ledger.write;

import org.jspecify.annotations.NullMarked;
