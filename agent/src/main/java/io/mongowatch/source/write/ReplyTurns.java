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

    private ReplyTurns(Timers timers, long turns, Duration longestTurn) {
        this.timers = timers;
        this.longestTurn = longestTurn;
        free = turns;
    }

    static ReplyTurns forOplog(Timers timers, long replyBytes) {
        return new ReplyTurns(timers, Math.max(1, replyBytes / REPLY_BYTES_PER_OPLOG_TURN), OPLOG_TURN);
    }

    /** One reply at a time. A turn outlasts any time limit of its read. */
    public static ReplyTurns single(Timers timers) {
        return new ReplyTurns(timers, 1, Duration.ofHours(1));
    }

    /** Runs a read in its turn. The read must be done with its reply when it completes. */
    public <T> Future<T> take(Supplier<Future<T>> read) {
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
