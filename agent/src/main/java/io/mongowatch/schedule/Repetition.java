package io.mongowatch.schedule;

import io.vertx.core.AsyncResult;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Runs one read again and again. It slows down when the cluster is slow or takes no writes. */
public final class Repetition {
    /** A read rests this many times as long as it took, up to {@link #MAX_STRETCH} intervals. */
    private static final int REST_FACTOR = 5;

    private static final int MAX_STRETCH = 3;
    private static final long RETRY_MILLIS = 3000;
    private static final long GRACE_MILLIS = 10_000;
    private static final long HURRIED_REST_MILLIS = 20;
    /** Some reads make a long pass now and then, so silence is measured against the slowest within this time. */
    private static final long SLOWEST_MEMORY_MILLIS = 6 * 3_600_000;

    private final Scheduler scheduler;
    private final long intervalMillis;
    private final Supplier<Future<String>> read;
    private final Supplier<Pace> pace;
    private final Consumer<Round> report;
    private Timers.Timer timer;
    private boolean stopped;
    private boolean everSucceeded;
    private long slowestMillis;
    private long slowestAtMillis;

    /** How soon a read that has succeeded is wanted again. */
    public enum Pace {
        /** At once, because somebody waits for the rest of its work. */
        HURRIED,
        STEADY,
        /** A third as often while nothing is written. */
        EASED
    }

    /**
     * How one read ended.
     *
     * @param overdueMillis the time by which the next should have ended too
     */
    public record Round(AsyncResult<String> result, boolean everSucceeded, long elapsedMillis, long overdueMillis) {}

    Repetition(
            Scheduler scheduler,
            Duration interval,
            Supplier<Future<String>> read,
            Supplier<Pace> pace,
            Consumer<Round> report) {
        this.scheduler = scheduler;
        this.read = read;
        this.pace = pace;
        this.report = report;
        intervalMillis = interval.toMillis();
        timer = scheduler.after(1, this::run);
    }

    /** A read that is under way is not reported. */
    public void stop() {
        stopped = true;
        timer.cancel();
    }

    private void run() {
        long started = scheduler.now();
        Future.succeededFuture().compose(ready -> read.get()).onComplete(result -> {
            if (!stopped) {
                ended(result, started);
            }
        });
    }

    private void ended(AsyncResult<String> result, long started) {
        long elapsed = scheduler.now() - started;
        if (result.succeeded() && (elapsed >= slowestMillis || started - slowestAtMillis > SLOWEST_MEMORY_MILLIS)) {
            slowestMillis = elapsed;
            slowestAtMillis = started;
        }
        everSucceeded |= result.succeeded();
        long rest = result.failed()
                ? Math.min(intervalMillis, RETRY_MILLIS)
                : Math.max(intervalMillis, Math.min(elapsed * REST_FACTOR, intervalMillis * MAX_STRETCH));
        Pace wanted = pace.get();
        boolean eased = wanted == Pace.EASED && result.succeeded() && rest == intervalMillis && scheduler.isQuiet();
        int skips = eased ? MAX_STRETCH - 1 : 0;
        rest(wanted == Pace.HURRIED && result.succeeded() ? HURRIED_REST_MILLIS : rest, skips);
        long overdue = scheduler.now() + rest * (1 + skips) + 2 * Math.max(elapsed, slowestMillis) + GRACE_MILLIS;
        report.accept(new Round(result, everSucceeded, elapsed, overdue));
    }

    private void rest(long millis, int skips) {
        timer = scheduler.after(millis, () -> {
            if (skips > 0 && scheduler.isQuiet()) {
                rest(millis, skips - 1);
            } else {
                run();
            }
        });
    }
}
