package io.mongowatch.lab.diagnose;

import java.util.ArrayDeque;
import java.util.Deque;

/** Times one operation of an innocent application, as its client sees it. */
final class Stopwatch {
    private static final long KEPT_NANOS = 180_000_000_000L;
    private static final long BASELINE_NANOS = 20_000_000_000L;
    private static final double FACTOR = 3;
    private static final double ADDED_MILLIS = 5;

    final String application;

    private final Deque<Run> runs = new ArrayDeque<>();

    /** One that has not ended counts up to the present. */
    private static final class Run {
        final long startNanos = System.nanoTime();
        volatile long endNanos;

        double millis() {
            return ((endNanos == 0 ? System.nanoTime() : endNanos) - startNanos) / 1e6;
        }
    }

    Stopwatch(String application) {
        this.application = application;
    }

    void time(Runnable operation) {
        Run run = new Run();
        synchronized (runs) {
            runs.add(run);
            while (runs.element().startNanos < run.startNanos - KEPT_NANOS) {
                runs.remove();
            }
        }
        operation.run();
        run.endNanos = System.nanoTime();
    }

    /** How many times as long it has taken since the onset; 1 unless that is harm by the finding's own measure. */
    double harmSince(long onsetNanos) {
        double before = meanMillis(onsetNanos - BASELINE_NANOS, onsetNanos);
        double after = meanMillis(onsetNanos, Long.MAX_VALUE);
        return after >= FACTOR * before && after >= before + ADDED_MILLIS ? after / before : 1;
    }

    private double meanMillis(long fromNanos, long untilNanos) {
        synchronized (runs) {
            return runs.stream()
                    .filter(run -> run.startNanos >= fromNanos && run.startNanos < untilNanos)
                    .mapToDouble(Run::millis)
                    .average()
                    .orElse(Double.NaN);
        }
    }
}
