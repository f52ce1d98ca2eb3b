package io.mongowatch.source.write.changestream;

import io.mongowatch.mongo.ServerError;
import io.mongowatch.source.write.LagPolicy;
import java.util.Set;

/** Decides what one stream does after an error, and how long it waits before it tries again. */
final class RetryPolicy {
    private static final long FIRST_BACKOFF_MILLIS = 250;
    private static final long MAX_BACKOFF_MILLIS = 5000;

    /** Each refusal is a line in the server's log, and a grant is not restored within seconds. */
    private static final long REFUSED_BACKOFF_MILLIS = 20_000;

    private static final Set<Integer> HISTORY_LOST = Set.of(286, 280, 260, 326, 136);

    /** The server cannot build the event: it is too large, or a long field name in it is not UTF-8. */
    private static final Set<Integer> OVERSIZED = Set.of(10334, 16490, 17419, 7182500, 34456, 34457, 34458, 34459);

    /** How servers and proxies turn down an option that they do not know or allow. */
    private static final Set<Integer> OPTION_REFUSED = Set.of(2, 9, 13, 20, 59, 72, 115, 323, 8000, 40415, 6273801);

    private int failures;
    private boolean patient;

    /** What to do about an error. */
    enum Remedy {
        MERGE_STREAMS,
        RAISE_EVENT_LIMIT,
        STEP_OVER_EVENT,
        SKIP_AHEAD,
        WAIT
    }

    /**
     * @param openingOneShard whether the command that failed asked mongos for one shard's stream
     * @param inThePast whether the stream's position is before the present second, so that a skip would move it
     */
    static Remedy remedy(ServerError error, boolean openingOneShard, boolean inThePast) {
        if (openingOneShard && OPTION_REFUSED.contains(error.code())) {
            return Remedy.MERGE_STREAMS;
        }
        if (error.code() == StreamCommand.ABOVE_LIMIT) {
            return Remedy.RAISE_EVENT_LIMIT;
        }
        if (OVERSIZED.contains(error.code())) {
            return Remedy.STEP_OVER_EVENT;
        }
        return HISTORY_LOST.contains(error.code()) && inThePast ? Remedy.SKIP_AHEAD : Remedy.WAIT;
    }

    /**
     * Notes a failure that is waited out, and returns the wait.
     *
     * @param readingWithoutRouter whether a {@code getMore} failed on a replica set that has no mongos
     * @param jitter from 0 to 1; it keeps many streams from returning at once
     */
    long backOff(ServerError error, boolean readingWithoutRouter, double jitter) {
        patient |= readingWithoutRouter && error.isTimeout();
        long millis = error.isRefusal()
                ? REFUSED_BACKOFF_MILLIS
                : Math.min(MAX_BACKOFF_MILLIS, FIRST_BACKOFF_MILLIS << Math.min(failures++, 5));
        return millis + (long) (millis * jitter / 4);
    }

    void succeeded(double lagSeconds) {
        failures = 0;
        patient &= lagSeconds >= LagPolicy.CURRENT_SECONDS;
    }

    /**
     * Whether to wait minutes for a reply. Without a mongos, nothing answers while the server scans past oplog entries
     * that are not this stream's. Asking again with the usual time limit would never get past them.
     */
    boolean isPatient() {
        return patient;
    }
}
