package io.mongowatch.source.write;

import io.mongowatch.source.RunningSource;

/**
 * Reads the cluster's writes for a {@link FeedConsumer}. A feed keeps these promises:
 *
 * <ul>
 *   <li>It emits each write to a watched collection once, in a {@code WriteBatch}, timed on the agent's clock.
 *   <li>It emits a {@code Gap} wherever it skips writes, and for a drop or a rename a
 *       {@code CollectionRemoval} and then a {@code CollectionGone}.
 *   <li>It reports the health of each of its streams, and keeps their places with its {@link FeedConsumer}.
 *   <li>Its memory is bounded in bytes, whatever is written.
 * </ul>
 */
public interface WriteFeed extends RunningSource {}
