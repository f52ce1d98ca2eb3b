package io.mongowatch.source.write.changestream;

import io.mongowatch.parse.write.Sampling;

/**
 * How many events one stream asks for at a time. It plans for every event to be as large as the server may send.
 *
 * @param inTurn whether the reply may exceed the stream's share of memory, so that it must wait its turn
 */
record BatchSize(int events, boolean inTurn) {
    private static final int MAX_EVENTS = 4000;

    /** A sampled batch is not sent until it is full, so it must not take long to fill. */
    private static final int MAX_WRITES_SCANNED = 32_000;

    static BatchSize of(long allRepliesBytes, int streams, int eventLimitBytes, Sampling sampling) {
        long inShare = eventsIn(allRepliesBytes / Math.max(1, streams), eventLimitBytes);
        boolean inTurn = inShare < 1;
        long affordable = inTurn ? Math.max(1, eventsIn(allRepliesBytes, eventLimitBytes)) : inShare;
        return new BatchSize(
                (int) Math.min(affordable, Math.min(MAX_EVENTS, MAX_WRITES_SCANNED / sampling.oneIn())), inTurn);
    }

    BatchSize atMost(int most) {
        return new BatchSize(Math.min(events, most), inTurn);
    }

    /** A reply repeats the token of its last event, which can take as much room as one more event. */
    private static long eventsIn(long bytes, int eventLimitBytes) {
        return bytes / eventLimitBytes - 1;
    }
}
