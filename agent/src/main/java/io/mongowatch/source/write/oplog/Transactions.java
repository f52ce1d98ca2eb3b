package io.mongowatch.source.write.oplog;

import io.mongowatch.model.write.ResumePoint;
import io.mongowatch.model.write.Write;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.parse.write.OplogBatch;
import io.mongowatch.parse.write.OplogLookups;
import io.mongowatch.parse.write.OplogStep;
import io.mongowatch.schedule.Steps;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Holds the parts of open transactions within a limit in bytes, and gathers a transaction's writes when it commits. A
 * part that is not in memory then is read again from the oplog.
 */
final class Transactions {
    private static final int PART_BYTES = 128;
    private static final int POSITION_LOST = 136;

    private final Supplier<Gateway> member;
    private final Function<ResumePoint, Future<OplogBatch>> readPart;
    private final Map<Long, OplogStep.Part> open = new LinkedHashMap<>();
    private long bytes;

    /** Takes a transaction's writes in order, some at a time. */
    interface Receiver {
        /** Writes that were read again may be followed by more than fit the memory together. */
        void take(List<Write> writes, boolean readAgain);
    }

    /** @param readPart reads a part from a position inside it, as far as the memory for one reply allows */
    Transactions(Supplier<Gateway> member, Function<ResumePoint, Future<OplogBatch>> readPart) {
        this.member = member;
        this.readPart = readPart;
    }

    void hold(OplogStep.Part part, long maxBytes) {
        take(part.clusterTime());
        open.put(part.clusterTime(), part);
        bytes += PART_BYTES + part.sizeBytes();
        while (bytes > maxBytes && open.size() > 1) {
            take(open.keySet().iterator().next());
        }
    }

    /** Removes the part of this time, and returns it. */
    private Optional<OplogStep.Part> take(long clusterTime) {
        Optional<OplogStep.Part> part = Optional.ofNullable(open.remove(clusterTime));
        bytes -= part.map(found -> PART_BYTES + found.sizeBytes()).orElse(0L);
        return part;
    }

    void abort(long lastPart) {
        Optional<OplogStep.Part> part = take(lastPart);
        while (part.isPresent()) {
            part = take(part.get().previous());
        }
    }

    /** The result is false if the oplog no longer holds all of the transaction. */
    Future<Boolean> commit(OplogStep.Commit commit, Receiver receiver) {
        Deque<OplogStep.Part> parts = new ArrayDeque<>();
        return follow(commit.lastPart(), parts)
                .compose(whole ->
                        Steps.inTurn(parts, part -> deliver(part, receiver)).map(whole));
    }

    private Future<Boolean> follow(long lastPart, Deque<OplogStep.Part> parts) {
        long time = lastPart;
        for (Optional<OplogStep.Part> held = take(time); held.isPresent(); held = take(time)) {
            parts.addFirst(held.get());
            time = held.get().previous();
        }
        if (time == 0) {
            return Future.succeededFuture(true);
        }
        long wanted = time;
        return member.get()
                .first(OplogQueries.DATABASE, OplogQueries.link(wanted))
                .compose(link -> {
                    Optional<OplogStep.Part> part = OplogLookups.part(wanted, link);
                    if (part.isEmpty()) {
                        // An entry that is no part took effect by itself, and has been counted.
                        return Future.succeededFuture(OplogLookups.isFound(link));
                    }
                    parts.addFirst(part.get());
                    return follow(part.get().previous(), parts);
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
        return readPart.apply(from).compose(batch -> {
            if (batch.entries() == 0) {
                return Future.failedFuture(ServerError.answered(POSITION_LOST));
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
