package io.mongowatch.source.write.oplog;

import io.mongowatch.model.write.ResumePoint;
import io.mongowatch.model.write.Write;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.parse.write.OplogBatch;
import io.mongowatch.parse.write.OplogStep;
import io.mongowatch.source.SourceContext;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.bson.BsonTimestamp;

/**
 * Gathers the writes of a transaction that has committed: from memory, or from the oplog for the parts that are not
 * there.
 */
final class CommitReader {
    private final OpenTransactions open;
    private final Supplier<Gateway> member;
    private final PartSource source;

    /** Reads a part again, from a place inside it, as far as the memory for one reply allows. */
    interface PartSource {
        Future<OplogBatch> read(ResumePoint from);
    }

    /** Takes a transaction's writes in order, some at a time. */
    interface Receiver {
        /** Writes that were read again may be followed by more than fit the memory together. */
        void take(List<Write> writes, boolean readAgain);
    }

    CommitReader(OpenTransactions open, Supplier<Gateway> member, PartSource source) {
        this.open = open;
        this.member = member;
        this.source = source;
    }

    /** The result is false if the oplog no longer holds all of the transaction. */
    Future<Boolean> read(OplogStep.Commit commit, Receiver receiver) {
        Deque<OplogStep.Part> parts = new ArrayDeque<>();
        return follow(commit.lastPart(), parts)
                .compose(whole -> SourceContext.inTurn(parts, part -> deliver(part, receiver))
                        .map(whole));
    }

    private Future<Boolean> follow(long lastPart, Deque<OplogStep.Part> parts) {
        long time = lastPart;
        for (Optional<OplogStep.Part> held = open.take(time); held.isPresent(); held = open.take(time)) {
            parts.addFirst(held.get());
            time = held.get().previous();
        }
        if (time == 0) {
            return Future.succeededFuture(true);
        }
        long wanted = time;
        return member.get()
                .urgently()
                .first(OplogQueries.DATABASE, OplogQueries.link(wanted))
                .compose(link -> {
                    if (!link.isTrue("part")) {
                        // An entry that is no part took effect by itself, and has been counted.
                        return Future.succeededFuture(link.has("part"));
                    }
                    long previous = link.value("previous") instanceof BsonTimestamp before && before.getValue() < wanted
                            ? before.getValue()
                            : 0;
                    parts.addFirst(new OplogStep.Part(wanted, previous, null, 0));
                    return follow(previous, parts);
                });
    }

    private Future<Void> deliver(OplogStep.Part part, Receiver receiver) {
        List<Write> held = part.writes();
        if (held == null) {
            return readAgain(new ResumePoint(part.clusterTime(), 0), receiver);
        }
        receiver.take(held, false);
        return Future.succeededFuture();
    }

    private Future<Void> readAgain(ResumePoint from, Receiver receiver) {
        return source.read(from).compose(batch -> {
            if (batch.entries() == 0) {
                return Future.failedFuture(ServerError.answered(OplogReader.POSITION_LOST));
            }
            List<Write> writes = batch.steps().stream()
                    .flatMap(step ->
                            step instanceof OplogStep.Applied applied ? applied.events().stream() : Stream.empty())
                    .flatMap(event -> Stream.ofNullable(event.write()))
                    .toList();
            receiver.take(writes, true);
            return batch.cut()
                    ? readAgain(new ResumePoint(from.clusterTime(), from.seen() + writes.size()), receiver)
                    : Future.succeededFuture();
        });
    }
}
