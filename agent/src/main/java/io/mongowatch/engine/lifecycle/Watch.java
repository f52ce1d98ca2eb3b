package io.mongowatch.engine.lifecycle;

import java.util.List;

/**
 * For how long the cluster has been watched, over all runs of the agent. Its times are on the wall clock.
 *
 * @param lastMillis when it last was; zero if never
 * @param sinceMillis the earliest time that was watched or looked back over; zero if that is not known
 * @param unread the times that were not watched and are still to be looked back over, oldest first
 */
public record Watch(double seconds, long lastMillis, long sinceMillis, List<Span> unread) {
    public static final Watch NONE = new Watch(0, 0);

    /** A stretch of time. */
    public record Span(long sinceMillis, long untilMillis) {
        Span shifted(long millis) {
            return new Span(sinceMillis + millis, untilMillis + millis);
        }
    }

    /** One of which only the length and the end are known. */
    public Watch(double seconds, long lastMillis) {
        this(seconds, lastMillis, 0, List.of());
    }
}
