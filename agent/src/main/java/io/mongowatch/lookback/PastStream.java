package io.mongowatch.lookback;

import static io.mongowatch.model.Unit.KIB;

import io.mongowatch.model.Observation;
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.source.write.StreamScope;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What one stream has read of the past and the replay has not yet taken. */
final class PastStream {
    /** A stream that has failed for this long is left out, so that the others can go on. */
    private static final long PATIENCE_MILLIS = 60_000;

    final StreamScope scope;

    /** Why its last read failed, or empty. */
    String failure = "";

    /** Where its first batch ended. The oplog reached back at least that far, whatever it has dropped since. */
    long firstClusterTime = Long.MAX_VALUE;

    /** Its reader has ended. Another, of the other feed, may take it up. */
    boolean gone;

    /** The oplog bytes that its reader has said it passed over since the last batch. */
    long scannedBytes;

    /** The oplog bytes of a write in its last batch. Before the first, they are taken to be many. */
    double bytesPerWrite = 64.0 * KIB;

    private final Deque<Observation> held = new ArrayDeque<>();
    private int takenOfFirst;
    private int batches;
    private long throughMillis;
    private long askedMillis;
    private long heardMillis;
    private boolean abandoned;
    private @Nullable Promise<Void> room;
    private int roomAt;

    PastStream(StreamScope scope, long now) {
        this.scope = scope;
        askedMillis = now;
        heardMillis = now;
    }

    boolean hasBegun() {
        return throughMillis > 0;
    }

    boolean hasReached(long millis) {
        return throughMillis >= millis;
    }

    boolean isSpent() {
        return gone && held.isEmpty();
    }

    void asked(long now) {
        askedMillis = now;
    }

    /** Notes a batch, and returns how long it was waited for. */
    long answered(long now) {
        long waited = now - askedMillis;
        askedMillis = now;
        return waited;
    }

    /** Gives up on a stream that keeps failing, and says whether it did so now. */
    boolean abandonIfFailing(long now) {
        heardMillis = failure.isEmpty() ? now : heardMillis;
        boolean hopeless = !abandoned && now - heardMillis > PATIENCE_MILLIS;
        abandoned |= hopeless;
        return hopeless;
    }

    /** A gap before its first batch is only the search for the oplog's start. */
    void add(Observation observation) {
        if (observation instanceof WriteBatch batch) {
            throughMillis = Math.max(throughMillis, batch.throughMillis());
            if (batch.events().isEmpty()) {
                return;
            }
            batches++;
        }
        if (hasBegun() || !(observation instanceof Gap)) {
            held.add(observation);
        }
    }

    /** Completes when it holds no more than this many batches. */
    Future<Void> whenHolding(int most) {
        if (batches <= most) {
            return Future.succeededFuture();
        }
        Promise<Void> later = Promise.promise();
        room = later;
        roomAt = most;
        return later.future();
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
        Promise<Void> waiting = room;
        if (waiting != null && batches <= roomAt) {
            room = null;
            waiting.complete();
        }
    }
}
