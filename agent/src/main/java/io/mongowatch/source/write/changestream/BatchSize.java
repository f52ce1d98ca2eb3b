package io.mongowatch.source.write.changestream;

/** How many events one stream asks for at a time. */
final class BatchSize {
    private static final int MAX_EVENTS = 4000;
    private static final int MIN_EVENTS = 50;

    /** A sampled batch is not sent until it is full, so it must not take long to fill. */
    private static final int MAX_WRITES_SCANNED = 32_000;

    /** The replies of all streams may arrive at once, and the driver holds each several times over. */
    private static final long ALL_REPLIES_BYTES = Runtime.getRuntime().maxMemory() / 16;

    private int eventBytes = 2000;
    private int asked = MAX_EVENTS;

    int next(int streams, Sampling sampling) {
        long affordable = Math.max(MIN_EVENTS, ALL_REPLIES_BYTES / Math.max(1, streams) / eventBytes);
        asked = (int) Math.min(affordable, Math.min(MAX_EVENTS, MAX_WRITES_SCANNED / sampling.oneIn()));
        return asked;
    }

    /** Notes a reply, and returns how full it was, from 0 to 1. */
    double received(int events, int bytes) {
        if (events > 0) {
            eventBytes = bytes / events;
        }
        return (double) events / asked;
    }
}
