package io.mongowatch.ledger.load;

import io.mongowatch.model.load.LoadSample;
import io.mongowatch.model.load.MemberWork;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One member's recent load, in a span for each reading of its counters. A restart or a new role begins another. */
public final class MemberLoad {
    /** A whole window is this long, give or take the jitter of the readings. */
    private static final double WINDOW_SECONDS = 28;

    private static final int THIRDS = 3;

    private final boolean primary;
    private final long startedMillis;
    private final LoadSpan lifetime;
    private final Deque<LoadSpan> window = new ArrayDeque<>();
    private LoadSpan next;
    private List<LoadSpan> left = List.of();

    MemberLoad(MemberWork first, int detail) {
        lifetime = new LoadSpan(detail);
        next = lifetime.emptyLike();
        primary = first.primary();
        startedMillis = first.atMillis();
        if (first.sinceStart()) {
            lifetime.add(first);
        }
    }

    void add(LoadSample sample) {
        next.add(sample);
    }

    void add(MemberWork work) {
        next.add(work);
        window.add(next);
        next = next.emptyLike();
        List<LoadSpan> removed = new ArrayList<>();
        while (window.size() > THIRDS && seconds() - window.element().seconds() >= WINDOW_SECONDS) {
            removed.add(window.remove());
        }
        left = removed;
    }

    private double seconds() {
        return window.stream().mapToDouble(LoadSpan::seconds).sum();
    }

    public boolean isPrimary() {
        return primary;
    }

    /** When the agent first read it in this process and role. */
    public long startedMillis() {
        return startedMillis;
    }

    /** What its counters had summed before that. It has no samples. */
    public LoadSpan lifetime() {
        return lifetime;
    }

    public boolean hasWholeWindow() {
        return window.size() >= THIRDS && seconds() >= WINDOW_SECONDS;
    }

    /** The last half minute, oldest first. */
    public List<LoadSpan> spans() {
        return List.copyOf(window);
    }

    /** The same in three parts, or in as many as there are readings. */
    public List<LoadSpan> thirds() {
        List<LoadSpan> spans = spans();
        int parts = Math.min(THIRDS, spans.size());
        return IntStream.range(0, parts)
                .mapToObj(i -> LoadSpan.sum(spans.subList(i * spans.size() / parts, (i + 1) * spans.size() / parts)))
                .toList();
    }

    /** The spans that the last reading pushed out of the window. */
    public List<LoadSpan> justLeft() {
        return left;
    }

    int sizeBytes() {
        return Stream.of(window, left, List.of(lifetime, next))
                .flatMap(Collection::stream)
                .mapToInt(LoadSpan::sizeBytes)
                .sum();
    }
}
