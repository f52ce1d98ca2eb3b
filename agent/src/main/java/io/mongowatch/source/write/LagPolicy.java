package io.mongowatch.source.write;

import java.time.Duration;
import java.util.OptionalLong;

/** Judges how far one stream is behind, whether it is stuck, and when to give up on catching up. */
public final class LagPolicy {
    /** A stream with less lag than this is at the present. */
    public static final double CURRENT_SECONDS = 2;

    private static final double BEHIND_SECONDS = 5;

    /** An idle primary writes a no-op at least every 20 s, so a position older than this is stuck, not quiet. */
    private static final long STALL_MILLIS = 25_000;

    private static final long TREND_MILLIS = 15_000;

    private boolean behind;

    /**
     * The last events were old or filled their batch. Mongos sends empty batches while a shard fills the next, so one
     * now does not mean an idle stream.
     */
    private boolean cutShort;

    private long advancedMillis;
    private long checkedMillis;
    private double checkedLagSeconds = Double.MAX_VALUE;

    /**
     * What one reply shows of the stream's progress. Times are on the agent's clock.
     *
     * @param reachedMillis how far the server has scanned
     * @param lastEventMillis the time of the last event, if there was any
     * @param advanced whether the server has scanned past the stream's position
     * @param full whether the reply held as many events as were asked for
     */
    public record Progress(long reachedMillis, OptionalLong lastEventMillis, boolean advanced, boolean full) {}

    public LagPolicy(long now) {
        advancedMillis = now;
    }

    /** Takes in a reply, and returns the lag in seconds. */
    public double measure(long now, Progress reply) {
        cutShort &= !reply.advanced();
        boolean idle = reply.lastEventMillis().isEmpty() && !cutShort && now - reply.reachedMillis() <= STALL_MILLIS;
        long readThrough =
                Math.max(reply.reachedMillis(), reply.lastEventMillis().orElse(Long.MIN_VALUE));
        double lagSeconds = idle ? 0 : Math.max(0, now - readThrough) / 1000.0;
        behind = lagSeconds >= (behind ? CURRENT_SECONDS : BEHIND_SECONDS);
        if (reply.lastEventMillis().isPresent()) {
            cutShort = behind || reply.full();
        }
        return lagSeconds;
    }

    public boolean isBehind() {
        return behind;
    }

    /** Notes that the stream's position has moved. */
    public void advanced(long now) {
        advancedMillis = now;
    }

    public boolean isStalled(long now) {
        return stillMillis(now) > STALL_MILLIS;
    }

    /** How long the position has stood still. */
    public long stillMillis(long now) {
        return now - advancedMillis;
    }

    /**
     * Whether the lag is over the limit and no longer shrinks. A stalled stream has nothing to skip to, and so never
     * is.
     */
    public boolean isHopeless(long now, double lagSeconds, Duration maxLag) {
        if (lagSeconds <= maxLag.toSeconds() || isStalled(now)) {
            checkedLagSeconds = Double.MAX_VALUE;
            return false;
        }
        if (checkedLagSeconds != Double.MAX_VALUE && now - checkedMillis < TREND_MILLIS) {
            return false;
        }
        boolean losing = lagSeconds >= checkedLagSeconds;
        checkedMillis = now;
        checkedLagSeconds = lagSeconds;
        return losing;
    }
}
