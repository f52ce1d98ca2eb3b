package io.mongowatch.lab.month;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;

/** What happens when, and how finely each stretch of time must be stepped through. */
final class Schedule {
    private static final long CALM_STEP = Days.MINUTE;

    private final PriorityQueue<Entry> waiting =
            new PriorityQueue<>(Comparator.comparingLong(Entry::from).thenComparingInt(Entry::order));
    private final List<Entry> active = new ArrayList<>();
    private int added;

    /** Something that acts on the world. It is given consecutive spans, each without its end. */
    interface Activity {
        void act(long from, long to);
    }

    private record Entry(long from, long until, long stepMillis, Activity activity, int order) {}

    void during(long from, long until, Activity activity) {
        waiting.add(new Entry(from, until, CALM_STEP, activity, added++));
    }

    void during(Plan.Span span, Activity activity) {
        during(span.from(), span.until(), activity);
    }

    /** Asks for steps no longer than this, and for finer ones at both ends. */
    void watch(Plan.Span span, long stepMillis) {
        closely(span.from(), span.until(), stepMillis);
        aroundEnds(span.from(), span.until());
    }

    void at(long millis, Runnable event) {
        during(millis, millis + 1, (from, to) -> event.run());
    }

    /** Asks for steps no longer than this. */
    void closely(long from, long until, long stepMillis) {
        waiting.add(new Entry(from, until, stepMillis, (unusedFrom, unusedTo) -> {}, added++));
    }

    /** Asks for the steps that suit something short: fine ones while it lasts, and coarser ones while it fades. */
    void aroundBurst(long from, long until) {
        closely(
                from - 5 * Days.SECOND,
                until + 10 * Days.SECOND,
                until - from > 30 * Days.SECOND ? 3 * Days.SECOND : Days.SECOND);
        closely(until, until + 40 * Days.SECOND, 5 * Days.SECOND);
        closely(until, until + 2 * Days.MINUTE, 20 * Days.SECOND);
    }

    /** Asks for finer steps at both ends of something that lasts. */
    void aroundEnds(long from, long until) {
        for (long edge : List.of(from, until)) {
            closely(edge, edge + 2 * Days.MINUTE, 5 * Days.SECOND);
            closely(edge, edge + 12 * Days.MINUTE, 20 * Days.SECOND);
        }
    }

    /** Acts out one step, which ends no later than the limit or the start of anything new, and returns its end. */
    long step(long now, long limit) {
        while (!waiting.isEmpty() && waiting.element().from() <= now) {
            active.add(waiting.remove());
        }
        long end = Math.min(
                Math.min(limit, now + CALM_STEP),
                waiting.isEmpty() ? Long.MAX_VALUE : waiting.element().from());
        for (Entry entry : active) {
            end = Math.min(end, now + entry.stepMillis());
        }
        long to = end;
        for (Entry entry : active) {
            if (entry.until() > now) {
                entry.activity().act(now, Math.min(to, entry.until()));
            }
        }
        active.removeIf(entry -> entry.until() <= to);
        return to;
    }
}
