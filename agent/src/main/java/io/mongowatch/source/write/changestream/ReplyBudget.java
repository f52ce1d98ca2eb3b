package io.mongowatch.source.write.changestream;

import io.mongowatch.parse.write.Sampling;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.function.Supplier;

/**
 * The memory for the replies of all streams. Each stream has an equal share. Those whose events do not fit their share
 * take turns at one further allowance of the same total size.
 */
final class ReplyBudget {
    /** The driver holds each reply several times over, and keeps its buffers for a minute. */
    private static final int HEAP_DIVISOR = 16;

    private final long bytes;
    private Future<Void> lastTurn = Future.succeededFuture();

    ReplyBudget(long heapBytes) {
        bytes = heapBytes / HEAP_DIVISOR;
    }

    BatchSize batchSize(int streams, int eventLimitBytes, Sampling sampling) {
        return BatchSize.of(bytes, streams, eventLimitBytes, sampling);
    }

    /** Runs a read at once if it fits the stream's share, and otherwise after the earlier ones that did not. */
    Future<?> spend(BatchSize size, Supplier<Future<Void>> read) {
        if (!size.inTurn()) {
            return read.get();
        }
        Future<Void> earlier = lastTurn;
        Promise<Void> turn = Promise.promise();
        lastTurn = turn.future();
        return earlier.compose(free -> read.get()).onComplete(done -> turn.complete());
    }
}
