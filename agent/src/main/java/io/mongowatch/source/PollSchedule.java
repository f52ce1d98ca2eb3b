package io.mongowatch.source;

import io.mongowatch.model.Source;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.mongo.Timers;
import io.vertx.core.Future;
import java.time.Duration;

/** Repeats one poll, reports its health, and slows it down when the cluster is slow or takes no writes. */
public final class PollSchedule {
    /** A poll rests this many times as long as it took, up to {@link #MAX_STRETCH} intervals. */
    private static final int REST_FACTOR = 5;

    private static final int MAX_STRETCH = 3;
    private static final long RETRY_MILLIS = 3000;
    private static final long GRACE_MILLIS = 10_000;

    private final SourceContext context;
    private final Source source;
    private final String part;
    private final long intervalMillis;
    private final Poll poll;
    private Timers.Timer timer;
    private boolean stopped;
    private boolean easeable;

    PollSchedule(SourceContext context, Source source, String part, Duration interval, Poll poll) {
        this.context = context;
        this.source = source;
        this.part = part;
        this.intervalMillis = interval.toMillis();
        this.poll = poll;
        timer = context.timers.after(1, this::run);
    }

    /** Lets the poll run a third as often while nothing is written. That suits what mostly changes with writes. */
    PollSchedule easedWhenQuiet() {
        easeable = true;
        return this;
    }

    void stop() {
        stopped = true;
        timer.cancel();
        context.emit(SourceHealth.lasting(source, part, SourceHealth.State.GONE, ""));
    }

    /** Why a source is blind, in words that are safe to show. */
    public static String reason(Source source, Throwable failure) {
        ServerError error = ServerError.of(failure);
        boolean direct = source == Source.MEMBERS || source == Source.REPLICATION || source == Source.LOG;
        return error.code() == ServerError.UNAUTHORIZED || (direct && error.isRefusal())
                ? source.missingGrant()
                : error.reason();
    }

    private void run() {
        long started = context.now();
        Future.succeededFuture().compose(ready -> poll.read()).onComplete(result -> {
            if (stopped) {
                return;
            }
            long elapsed = context.now() - started;
            long rest = result.failed()
                    ? Math.min(intervalMillis, RETRY_MILLIS)
                    : Math.max(intervalMillis, Math.min(elapsed * REST_FACTOR, intervalMillis * MAX_STRETCH));
            boolean eased = easeable && result.succeeded() && rest == intervalMillis && context.isQuiet();
            int skips = eased ? MAX_STRETCH - 1 : 0;
            rest(rest, skips);
            context.emit(new SourceHealth(
                    source,
                    part,
                    result.failed() ? SourceHealth.State.BLIND : SourceHealth.State.FINE,
                    result.failed() ? reason(source, result.cause()) : result.result(),
                    elapsed / 1000.0,
                    context.now() + rest * (1 + skips) + 2 * elapsed + GRACE_MILLIS));
        });
    }

    private void rest(long millis, int skips) {
        timer = context.timers.after(millis, () -> {
            if (skips > 0 && context.isQuiet()) {
                rest(millis, skips - 1);
            } else {
                run();
            }
        });
    }
}
