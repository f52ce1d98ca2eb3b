package io.mongowatch.model;

import static java.time.Duration.ofMinutes;

import java.time.Duration;

/**
 * How writes are read.
 *
 * @param sampleAbove writes per second on one change stream above which the server samples; zero turns sampling off
 * @param maxLag how far a feed may fall behind before it gives up catching up
 * @param lookBack how much of the past a watcher with no history replays; zero for none
 */
public record FeedSettings(Mode mode, double sampleAbove, Duration maxLag, Duration lookBack) {
    public static final FeedSettings DEFAULT =
            new FeedSettings(Mode.PER_SHARD, 5000, ofMinutes(10), Duration.ofDays(3));

    /** The feeds. */
    public enum Mode implements Labelled {
        PER_SHARD,
        MERGED,
        OPLOG
    }
}
