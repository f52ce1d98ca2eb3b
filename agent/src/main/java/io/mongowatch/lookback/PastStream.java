package io.mongowatch.lookback;

import static io.mongowatch.model.Unit.KIB;
import static io.mongowatch.model.Unit.MIB;

import io.mongowatch.model.Clock;
import io.mongowatch.model.Observation;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.ResumePoint;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.source.write.FeedConsumer;
import io.mongowatch.source.write.StreamScope;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Consumer;

/** What one stream has read of the past and the replay has not yet taken: a batch or two. */
final class PastStream implements FeedConsumer.Sink {
    /** A stream that has failed for this long is left out, so that the others can go on. */
    private static final long PATIENCE_MILLIS = 60_000;

    private static final int HELD_BATCHES = 2;

    /** What a batch is expected to cost the background budget. */
    static final long BATCH_BYTES = 2 * MIB;

    final StreamScope scope;

    /** Why its last read failed, or empty. */
    String failure = "";

    /** Where its first batch ended. The oplog reached back at least that far, whatever it has dropped since. */
    long firstClusterTime = Long.MAX_VALUE;

    /** Its reader has ended. Another, of the other feed, may take it up. */
    boolean gone;

    private final PastWrites past;
    private final Clock clock;
    private final Deque<Observation> held = new ArrayDeque<>();

    /** The oplog bytes of a write in its last batch. Before the first, they are taken to be many. */
    private double bytesPerWrite = 64.0 * KIB;

    private long scannedBytes;
    private int takenOfFirst;
    private int batches;
    private long throughMillis;
    private long askedMillis;
    private long heardMillis;
    private boolean abandoned;
    private Promise<Void> room = Promise.promise();

    PastStream(PastWrites past, StreamScope scope, Clock clock) {
        this.past = past;
        this.scope = scope;
        this.clock = clock;
        askedMillis = clock.millis();
        heardMillis = askedMillis;
    }

    boolean hasBegun() {
        return throughMillis > 0;
    }

    boolean isSpent() {
        return gone && held.isEmpty();
    }

    /** Gives up on a stream that keeps failing, and says whether it did so now. */
    boolean abandonIfFailing() {
        heardMillis = failure.isEmpty() ? clock.millis() : heardMillis;
        boolean hopeless = !abandoned && clock.millis() - heardMillis > PATIENCE_MILLIS;
        abandoned |= hopeless;
        return hopeless;
    }

    @Override
    public Future<Void> whenWanted() {
        if (throughMillis >= past.untilMillis) {
            // Tailing the present would only use up the budget of the streams that are still behind.
            failure = "";
            return Promise.<Void>promise().future();
        }
        room = Promise.promise();
        noteRoom();
        return room.future()
                .compose(free -> past.whenAffordable(past.isCached(scope), () -> gone))
                .onSuccess(go -> askedMillis = clock.millis());
    }

    private void noteRoom() {
        if (batches < HELD_BATCHES) {
            room.tryComplete();
        }
    }

    @Override
    public OptionalInt maxWrites() {
        return past.budgeted ? OptionalInt.of((int) Math.max(1, BATCH_BYTES / bytesPerWrite)) : OptionalInt.empty();
    }

    @Override
    public void scanned(long oplogBytes) {
        scannedBytes += oplogBytes;
    }

    @Override
    public void take(Observation observation) {
        if (observation instanceof SourceHealth health) {
            gone = health.state() == SourceHealth.State.GONE;
            failure = health.state() == SourceHealth.State.BLIND ? health.note() : "";
            return;
        }
        if (observation instanceof WriteBatch batch) {
            takeBatch(batch);
        } else if (hasBegun() || !(observation instanceof Gap)) {
            // A gap before the first batch is only the search for the oplog's start.
            held.add(observation);
        }
        past.onArrival.run();
    }

    /** A change stream does not say what it passed over, so there only the watched writes are paid for. */
    private void takeBatch(WriteBatch batch) {
        long bytes = scannedBytes > 0
                ? scannedBytes
                : batch.events().stream().mapToLong(Write::oplogBytes).sum();
        past.charge(clock.millis() - askedMillis, past.isCached(scope) ? 0 : (double) bytes);
        askedMillis = clock.millis();
        scannedBytes = 0;
        ResumePoint reached = past.positions().getOrDefault(scope.name(), past.start(scope.shard()));
        firstClusterTime = Math.min(firstClusterTime, reached.clusterTime());
        throughMillis = Math.max(throughMillis, batch.throughMillis());
        if (!batch.events().isEmpty()) {
            bytesPerWrite = Math.max(1, (double) bytes / batch.events().size());
            held.add(batch);
            batches++;
        }
    }

    /** The time before which it has nothing more to give. */
    long nextMillis() {
        if (held.isEmpty()) {
            return abandoned ? Long.MAX_VALUE : throughMillis;
        }
        return held.peek() instanceof WriteBatch batch
                ? batch.events().get(takenOfFirst).atMillis()
                : 0;
    }

    /** Hands over all that it holds from before a time, in order. */
    void drain(long endMillis, Consumer<List<Write>> writes, Consumer<Observation> others) {
        while (!held.isEmpty() && nextMillis() < endMillis) {
            if (!(held.peek() instanceof WriteBatch batch)) {
                others.accept(held.remove());
                continue;
            }
            List<Write> events = batch.events();
            int from = takenOfFirst;
            while (takenOfFirst < events.size() && events.get(takenOfFirst).atMillis() < endMillis) {
                takenOfFirst++;
            }
            writes.accept(new ArrayList<>(events.subList(from, takenOfFirst)));
            if (takenOfFirst == events.size()) {
                held.remove();
                batches--;
                takenOfFirst = 0;
            }
        }
        noteRoom();
    }
}
