package io.mongowatch.source.write.oplog;

import static io.mongowatch.model.Unit.MIB;

import io.mongowatch.schedule.Timers;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Supplier;

/**
 * The memory for oplog replies. The server limits a reply only to 16 MiB, whatever is asked for, so just a few may be on
 * their way at once, and the shards take turns.
 */
public final class ReplyTurns {
    /** A reply is in memory twice for a moment. */
    private static final long HEAP_BYTES_PER_TURN = 64 * MIB;

    /** A member that has sent nothing for this long is frozen or cut off, and must not hold up the other shards. */
    private static final long TURN_MILLIS = 2000;

    private final Timers timers;
    private final Deque<Runnable> waiting = new ArrayDeque<>();
    private long free;

    public ReplyTurns(Timers timers, long heapBytes) {
        this.timers = timers;
        free = Math.max(1, heapBytes / HEAP_BYTES_PER_TURN);
    }

    /** Runs a read in its turn. The read must be done with its reply when it completes. */
    <T> Future<T> take(Supplier<Future<T>> read) {
        Promise<T> result = Promise.promise();
        waiting.add(() -> {
            Promise<Void> turn = Promise.promise();
            Timers.Timer overdue = timers.after(TURN_MILLIS, turn::tryComplete);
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
