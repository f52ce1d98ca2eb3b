package io.mongowatch.source.write.oplog;

import static io.mongowatch.model.Unit.COUNT;

import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.UnknownEntries;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.parse.write.FeedEvent;
import io.mongowatch.parse.write.OplogBatch;
import io.mongowatch.parse.write.OplogStep;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.write.FeedConsumer;
import io.mongowatch.source.write.StreamOutput;
import io.mongowatch.source.write.StreamPosition;
import io.mongowatch.source.write.StreamScope;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns one shard's parsed oplog into observations: each write once, and those of a transaction when it commits. */
final class ShardDelivery {
    /** A gap starts every window again, so a server that keeps writing an unknown form causes one only this often. */
    private static final long UNKNOWN_NOTED_MILLIS = 600_000;

    private static final Logger LOG = LoggerFactory.getLogger(ShardDelivery.class);

    final StreamPosition position;
    final StreamOutput output;

    private final SourceContext context;
    private final StreamScope scope;
    private final FeedConsumer consumer;
    private final OpenTransactions transactions = new OpenTransactions();
    private final CommitReader commits;

    private List<FeedEvent> unseen = new ArrayList<>();
    private long unknown;
    private long unknownMillis;
    private long unknownGapMillis;
    private boolean closed;

    ShardDelivery(
            SourceContext context,
            StreamScope scope,
            FeedConsumer consumer,
            Supplier<Gateway> member,
            CommitReader.PartSource parts) {
        this.context = context;
        this.scope = scope;
        this.consumer = consumer;
        position = new StreamPosition(
                consumer.positions().computeIfAbsent(scope.name(), name -> consumer.start(scope.shard())));
        output = new StreamOutput(context, scope, consumer);
        commits = new CommitReader(transactions, member, parts);
    }

    /** If it fails, what came before the failure has been delivered, and the position is there. */
    Future<Void> deliver(OplogBatch batch, double lagSeconds, long heldBytes) {
        return SourceContext.inTurn(batch.steps(), step -> take(step, heldBytes))
                .onComplete(done -> {
                    if (done.succeeded()) {
                        position.reach(batch.next());
                        flush(lagSeconds);
                        noteUnknown(batch.unknown());
                    } else {
                        flushMidway();
                    }
                });
    }

    private Future<?> take(OplogStep step, long heldBytes) {
        if (step instanceof OplogStep.Applied applied) {
            applied.events().forEach(this::accept);
        } else if (step instanceof OplogStep.Part part) {
            transactions.hold(part, heldBytes);
        } else if (step instanceof OplogStep.Abort abort) {
            transactions.abort(abort.lastPart());
        } else if (step instanceof OplogStep.Commit commit) {
            return commit(commit);
        }
        return Future.succeededFuture();
    }

    private Future<?> commit(OplogStep.Commit commit) {
        return commits.read(commit, (writes, readAgain) -> {
                    writes.forEach(write -> accept(FeedEvent.of(commit.clusterTime(), write.at(commit.atMillis()))));
                    if (readAgain) {
                        flushMidway();
                    }
                })
                .onSuccess(whole -> {
                    if (!whole && !closed) {
                        output.gap(Gap.Reason.HISTORY_LOST);
                    }
                });
    }

    private void accept(FeedEvent event) {
        if (position.accept(event.clusterTime())) {
            unseen.add(event);
        }
    }

    private void flushMidway() {
        if (!unseen.isEmpty()) {
            flush((context.now()
                            - context.clocks.clusterTimeToAgentTime(
                                    position.point().clusterTime()))
                    / 1000.0);
        }
    }

    private void flush(double lagSeconds) {
        List<FeedEvent> events = unseen;
        unseen = new ArrayList<>();
        if (!closed) {
            consumer.positions().put(scope.name(), position.point());
            output.events(events, lagSeconds, 1);
        }
    }

    private void noteUnknown(int count) {
        if (count == 0 || closed) {
            return;
        }
        unknown += count;
        unknownMillis = context.now();
        consumer.take(scope, new UnknownEntries(count));
        if (context.now() - unknownGapMillis >= UNKNOWN_NOTED_MILLIS) {
            unknownGapMillis = context.now();
            LOG.warn(
                    "The oplog of {} holds an entry of unknown form, before the cluster time {}:{}",
                    scope.shard(),
                    position.point().seconds(),
                    (int) position.point().clusterTime());
            output.gap(Gap.Reason.UNKNOWN_ENTRY);
        }
    }

    /** The limit on what this shard's feed covers, or empty. */
    String note() {
        return unknown > 0 && context.now() - unknownMillis < UNKNOWN_NOTED_MILLIS
                ? "oplog entries of unknown form were skipped, " + COUNT.format((double) unknown) + " so far"
                : "";
    }

    /** Nothing is delivered after this, and the saved position stays where the last delivery left it. */
    void close() {
        closed = true;
        output.closed();
    }
}
