package io.mongowatch.source.write;

import static io.mongowatch.model.Unit.MIB;
import static java.time.Duration.ofSeconds;

import io.mongowatch.schedule.Timers;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Lets only a few large replies be on their way at once, so that together they fit the memory. */
public final class ReplyTurns {
    /** An oplog reply can take 16 MiB, twice over for a moment. This allows one for each 64 MiB of heap. */
    private static final long REPLY_BYTES_PER_OPLOG_TURN = 8 * MIB;

    /** A member that has sent nothing for this long is frozen or cut off, and must not hold up the other shards. */
    private static final Duration OPLOG_TURN = ofSeconds(2);

    private final Timers timers;
    private final Duration longestTurn;
    private final Deque<Runnable> waiting = new ArrayDeque<>();
    private long free;
    private @Nullable ReplyTurns ofTheProcess;

    private ReplyTurns(Timers timers, long turns, Duration longestTurn) {
        this.timers = timers;
        this.longestTurn = longestTurn;
        free = turns;
    }

    /** Those that the clusters of a process share. */
    public static ReplyTurns forFleet(Timers timers, long turns) {
        return new ReplyTurns(timers, turns, OPLOG_TURN);
    }

    static ReplyTurns forOplog(Timers timers, long replyBytes) {
        return new ReplyTurns(timers, Math.max(1, replyBytes / REPLY_BYTES_PER_OPLOG_TURN), OPLOG_TURN);
    }

    /** One reply at a time. A turn outlasts any time limit of its read. */
    public static ReplyTurns single(Timers timers) {
        return new ReplyTurns(timers, 1, Duration.ofHours(1));
    }

    /** Has each read also wait for one of the turns that all clusters share, which may run on another thread. */
    public void within(ReplyTurns shared) {
        ofTheProcess = shared;
    }

    /** Runs a read in its turn. The read must be done with its reply when it completes. */
    public <T> Future<T> take(Supplier<Future<T>> read) {
        ReplyTurns shared = ofTheProcess;
        return inTurn(
                shared == null
                        ? read
                        : () -> handOver(
                                timers, shared.timers, () -> shared.take(() -> handOver(shared.timers, timers, read))));
    }

    /** Does work on another thread, and brings its result back. */
    private static <T> Future<T> handOver(Timers here, Timers there, Supplier<Future<T>> work) {
        Promise<T> result = Promise.promise();
        there.soon(() -> Future.succeededFuture()
                .compose(ready -> work.get())
                .onComplete(done -> here.soon(() -> result.handle(done))));
        return result.future();
    }

    private <T> Future<T> inTurn(Supplier<Future<T>> read) {
        Promise<T> result = Promise.promise();
        waiting.add(() -> {
            Promise<Void> turn = Promise.promise();
            Timers.Timer overdue = timers.after(longestTurn.toMillis(), turn::tryComplete);
            turn.future().onComplete(over -> {
                overdue.cancel();
                free++;
                startNext();
            });
            Future.succeededFuture().compose(ready -> read.get()).onComplete(done -> {
                turn.tryComplete();
                result.handle(done);
            });
        });
        startNext();
        return result.future();
    }

    private void startNext() {
        if (free > 0 && !waiting.isEmpty()) {
            free--;
            waiting.remove().run();
        }
    }
}
