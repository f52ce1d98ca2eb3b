package io.mongowatch.source.write.oplog;

import static io.mongowatch.model.Unit.COUNT;

import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.UnknownEntries;
import io.mongowatch.parse.write.FeedEvent;
import io.mongowatch.parse.write.OplogBatch;
import io.mongowatch.parse.write.OplogStep;
import io.mongowatch.schedule.Cadence;
import io.mongowatch.schedule.Steps;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.ServerClocks;
import io.mongowatch.source.write.FeedStream;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns one shard's parsed oplog into observations: each write once, and those of a transaction when it commits. */
final class ShardDelivery {
    /** A gap starts every window again, so a server that keeps writing an unknown form causes one only this often. */
    private static final long UNKNOWN_NOTED_MILLIS = 600_000;

    private static final Logger LOG = LoggerFactory.getLogger(ShardDelivery.class);

    private final EngineLink engine;
    private final ServerClocks clocks;
    private final FeedStream stream;
    private final Transactions transactions;
    private final Cadence unknownGaps = Cadence.every(Duration.ofMillis(UNKNOWN_NOTED_MILLIS));

    private List<FeedEvent> unseen = new ArrayList<>();
    private long unknown;
    private long unknownMillis;

    ShardDelivery(EngineLink engine, ServerClocks clocks, FeedStream stream, Transactions transactions) {
        this.engine = engine;
        this.clocks = clocks;
        this.stream = stream;
        this.transactions = transactions;
    }

    /** If it fails, the events before the failure have been delivered, and the position is just after them. */
    Future<Void> deliver(OplogBatch batch, double lagSeconds, long heldBytes) {
        return Steps.inTurn(batch.steps(), step -> take(step, heldBytes)).onComplete(done -> {
            if (done.succeeded()) {
                stream.position.reach(batch.next());
                flush(lagSeconds);
                noteUnknown(batch.unknown());
            } else {
                flushMidway();
            }
        });
    }

    private Future<?> take(OplogStep step, long heldBytes) {
        if (step instanceof OplogStep.Applied applied) {
            for (FeedEvent event : applied.events()) {
                accept(event);
            }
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
        return transactions
                .commit(commit, (writes, readAgain) -> {
                    writes.forEach(write -> accept(FeedEvent.of(commit.clusterTime(), write.at(commit.atMillis()))));
                    if (readAgain) {
                        flushMidway();
                    }
                })
                .onSuccess(whole -> {
                    if (!whole) {
                        stream.gap(Gap.Reason.HISTORY_LOST);
                    }
                });
    }

    private void accept(FeedEvent event) {
        if (stream.position.accept(event.clusterTime())) {
            unseen.add(event);
        }
    }

    private void flushMidway() {
        if (!unseen.isEmpty()) {
            long reachedMillis =
                    clocks.clusterTimeToAgentTime(stream.position.point().clusterTime());
            flush((engine.now() - reachedMillis) / 1000.0);
        }
    }

    private void flush(double lagSeconds) {
        List<FeedEvent> events = unseen;
        unseen = new ArrayList<>();
        stream.deliver(events, lagSeconds, 1);
    }

    private void noteUnknown(int count) {
        if (count == 0 || stream.isStopped()) {
            return;
        }
        unknown += count;
        unknownMillis = engine.now();
        stream.sink.take(new UnknownEntries(count));
        if (unknownGaps.take(engine.now())) {
            LOG.warn(
                    "The oplog of {} holds an entry of unknown form, before the cluster time {}:{}",
                    stream.scope.shard(),
                    stream.position.point().seconds(),
                    (int) stream.position.point().clusterTime());
            stream.gap(Gap.Reason.UNKNOWN_ENTRY);
        }
    }

    /** The limit on what this shard's feed covers, or empty. */
    String note() {
        return unknown > 0 && engine.now() - unknownMillis < UNKNOWN_NOTED_MILLIS
                ? "oplog entries of unknown form were skipped, " + COUNT.format((double) unknown) + " so far"
                : "";
    }
}
