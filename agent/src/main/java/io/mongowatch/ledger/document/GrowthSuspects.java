package io.mongowatch.ledger.document;

import io.mongowatch.model.DocumentId;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.MemoryPool;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.write.Write;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.SubjectMaps;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Recently updated documents that might be large. Those written once or twice are only hints. The collection with the
 * most hints gives some up when there are too many, so a flood in one collection costs no other its suspects.
 */
final class GrowthSuspects implements MemoryPool.Store {
    /** A document that is written again only after this many others is not worth measuring for that alone. */
    private static final int MAX_TALLIES = 20_000;

    /** A tally takes 16 bytes in a table that is at least a quarter full. */
    private static final int TALLY_BYTES = 64;

    private static final int COLLECTION_BYTES = 320;

    private static final int HITS_TO_MEASURE = 3;
    private static final long REST_MILLIS = 5000;

    private final Map<Namespace, WriteTallies> byCollection = new HashMap<>();

    /** With the size that each might have. */
    private final SubjectMap<DocumentId, double[]> due;

    private final MemoryPool pool;

    /** A flood of hints fills at most half of the pool, so that it is not taken for a lack of memory. */
    private final long maxTallies;

    private int tallies;
    private long bytes;

    GrowthSuspects(SubjectMaps memory, MemoryPool pool) {
        this.pool = pool;
        maxTallies = Math.max(1, Math.min(MAX_TALLIES, pool.maxBytes() / 2 / TALLY_BYTES));
        due = memory.map(size -> 64);
        pool.join(this);
    }

    /** Notes updates. A document becomes due once it is written repeatedly, or could have reached the floor. */
    void written(Namespace namespace, List<Write> writes, double floorBytes, long now) {
        WriteTallies own = null;
        for (Write write : writes) {
            own = own == null || tallies >= maxTallies ? withRoom(namespace) : own;
            tallies += own.select(write.key()) ? 1 : 0;
            written(own, write, floorBytes, now);
        }
        weigh();
    }

    private void written(WriteTallies tally, Write write, double floorBytes, long now) {
        double mightBe =
                tally.mightBe() + (double) (write.bytes() + write.largestPath().length()) * write.weight();
        if (!tally.isMeasured()) {
            // Index N proves an array of at least N + 1 elements.
            mightBe = Math.max(mightBe, (FieldPaths.trailingIndex(write.largestPath()) + 1.0) * write.largestBytes());
        }
        tally.written(mightBe);
        boolean worthMeasuring = tally.isMeasured()
                ? mightBe >= floorBytes && now - tally.measuredMillis() >= REST_MILLIS
                : tally.writes() >= HITS_TO_MEASURE || mightBe >= floorBytes / 2;
        if (worthMeasuring) {
            due.touch(new DocumentId(write.namespace(), write.key()), () -> new double[1])[0] = mightBe;
        }
    }

    /** Notes that a document is small. */
    void measured(DocumentId id, double sizeBytes, long now) {
        WriteTallies own = withRoom(id.namespace());
        tallies += own.select(id.key()) ? 1 : 0;
        own.measured(sizeBytes, now);
        due.remove(id);
        weigh();
    }

    /** Notes that a document is followed from now on. */
    void forget(DocumentId id) {
        due.remove(id);
    }

    /** The documents to measure, those likeliest to be large first. Each stays due until it has been measured. */
    List<DocumentId> due() {
        return due.entries().entrySet().stream()
                .sorted(Comparator.comparingDouble(entry -> -entry.getValue()[0]))
                .map(Map.Entry::getKey)
                .toList();
    }

    /** A collection made anew can hold large documents under keys that were measured as small. */
    void dropped(Namespace namespace) {
        WriteTallies gone = byCollection.remove(namespace);
        tallies -= gone == null ? 0 : gone.size();
        weigh();
    }

    private WriteTallies withRoom(Namespace namespace) {
        while (tallies >= maxTallies) {
            age();
        }
        WriteTallies own = byCollection.get(namespace);
        if (own == null) {
            own = new WriteTallies();
            byCollection.put(namespace, own);
            tallies += own.size();
        }
        return own;
    }

    private void weigh() {
        long change = (long) TALLY_BYTES * tallies + (long) COLLECTION_BYTES * byCollection.size() - bytes;
        bytes += change;
        pool.resize(change);
    }

    @Override
    public long sizeBytes() {
        return bytes;
    }

    @Override
    public boolean isCache() {
        return true;
    }

    /** One turn of ageing forgets nothing if every tally is recent. */
    @Override
    public void evict() {
        long before = bytes;
        while (bytes >= before && !byCollection.isEmpty()) {
            age();
            weigh();
        }
        pool.noteDropped();
    }

    void close() {
        pool.leave(this);
    }

    /** Drops the older part of each of the fullest collections, so that the search for them is rare. */
    private void age() {
        int most = byCollection.values().stream()
                .mapToInt(WriteTallies::size)
                .max()
                .orElse(0);
        byCollection.values().stream().filter(own -> 2 * own.size() >= most).forEach(WriteTallies::age);
        byCollection.values().removeIf(WriteTallies::isEmpty);
        tallies = byCollection.values().stream().mapToInt(WriteTallies::size).sum();
    }
}
