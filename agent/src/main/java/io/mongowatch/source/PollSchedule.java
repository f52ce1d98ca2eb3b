package io.mongowatch.source;

import io.mongowatch.model.SourceHealth;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.schedule.Timers;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalDouble;

/** Repeats one poll, reports its health, and slows it down when the cluster is slow or takes no writes. */
final class PollSchedule implements RunningSource {
    /** A poll rests this many times as long as it took, up to {@link #MAX_STRETCH} intervals. */
    private static final int REST_FACTOR = 5;

    private static final int MAX_STRETCH = 3;
    private static final long RETRY_MILLIS = 3000;
    private static final long GRACE_MILLIS = 10_000;
    private static final long HASTY_REST_MILLIS = 20;
    /** Some polls make a long pass now and then, so silence is measured against the slowest within this time. */
    private static final long SLOWEST_MEMORY_MILLIS = 6 * 3_600_000;

    private final SourceContext context;
    private final SourceSpec source;
    private final String part;
    private final long intervalMillis;
    private final boolean easeable;
    private final Poll poll;
    private Timers.Timer timer;
    private boolean stopped;
    private boolean everRead;
    private long slowestMillis;
    private long slowestAtMillis;

    PollSchedule(
            SourceContext context, SourceSpec source, String part, Duration interval, boolean easeable, Poll poll) {
        this.context = context;
        this.source = source;
        this.part = part;
        this.intervalMillis = interval.toMillis();
        this.easeable = easeable;
        this.poll = poll;
        timer = context.timers.after(1, this::run);
    }

    @Override
    public Future<Void> stop() {
        stopped = true;
        timer.cancel();
        context.emit(SourceHealth.lasting(source.name(), part, SourceHealth.State.GONE, ""));
        return Future.succeededFuture();
    }

    private void run() {
        long started = context.now();
        Future.succeededFuture().compose(ready -> poll.read()).onComplete(result -> {
            if (stopped) {
                return;
            }
            long elapsed = context.now() - started;
            if (result.succeeded() && (elapsed >= slowestMillis || started - slowestAtMillis > SLOWEST_MEMORY_MILLIS)) {
                slowestMillis = elapsed;
                slowestAtMillis = started;
            }
            long rest = result.failed()
                    ? Math.min(intervalMillis, RETRY_MILLIS)
                    : Math.max(intervalMillis, Math.min(elapsed * REST_FACTOR, intervalMillis * MAX_STRETCH));
            boolean eased = easeable
                    && !context.examination.isHasty()
                    && result.succeeded()
                    && rest == intervalMillis
                    && context.isQuiet();
            int skips = eased ? MAX_STRETCH - 1 : 0;
            everRead |= result.succeeded();
            Optional<String> withheld =
                    result.failed() ? whyWithheld(ServerError.of(result.cause())) : Optional.empty();
            boolean hurried = hasBacklog() && result.succeeded();
            rest(hurried ? HASTY_REST_MILLIS : rest, hurried ? 0 : skips);
            context.emit(new SourceHealth(
                    source.name(),
                    part,
                    withheld.isPresent()
                            ? SourceHealth.State.NOT_APPLICABLE
                            : result.failed() ? SourceHealth.State.BLIND : SourceHealth.State.FINE,
                    withheld.orElseGet(() -> result.failed() ? source.reason(result.cause()) : result.result()),
                    OptionalDouble.of(elapsed / 1000.0),
                    context.now() + rest * (1 + skips) + 2 * Math.max(elapsed, slowestMillis) + GRACE_MILLIS));
        });
    }

    /** What Atlas has never let the agent read is no fault to be mended. A private endpoint may lead to the routers alone. */
    private Optional<String> whyWithheld(ServerError error) {
        if (everRead || source.equals(TopologyPoll.SPEC)) {
            return Optional.empty();
        }
        boolean noWayToMembers = source.isPerShard()
                && context.inventory.topology().isSharded()
                && error.code() == ServerError.UNREACHABLE
                && context.mongo.isAtlas();
        return noWayToMembers
                ? Optional.of("this Atlas connection does not lead to the members")
                : Optional.of(error.reason()).filter(reason -> error.code() == ServerError.ATLAS_REFUSAL);
    }

    /** Whether a check is waiting for the rest of this poll's first pass. */
    private boolean hasBacklog() {
        Optional<Backlog> backlog = context.examination.isHasty() ? poll.backlog() : Optional.empty();
        backlog.ifPresent(left -> context.examination.note(source.name(), left));
        return backlog.filter(left -> !left.isCleared()).isPresent();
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
