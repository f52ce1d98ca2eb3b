package io.mongowatch.detect.document;

import io.mongowatch.finding.Verdict;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.write.Write;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.SubjectMaps;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Recently updated documents that might be large. Those written once or twice are only hints, and the collection with
 * the most of them gives some up when they fill their memory. So a flood in one collection costs no other its suspects.
 */
final class GrowthSuspects {
    static final Verdict WAITING = Verdict.partial("some updated documents have not been measured yet");

    /** They take at most 5 MiB, and under 2 MiB in a few collections. */
    private static final int MAX_TALLIES = 20_000;

    private static final int HITS_TO_MEASURE = 3;
    private static final long REST_MILLIS = 5000;

    private final Map<Namespace, WriteTallies> byCollection = new HashMap<>();

    /** With the size that each might have. */
    private final SubjectMap<DocumentId, double[]> due;

    private int tallies;

    GrowthSuspects(SubjectMaps memory) {
        due = memory.map(size -> 64);
    }

    /** Notes an update. The document becomes due once it is written repeatedly, or could have reached the floor. */
    void written(Write write, double floorBytes, long now) {
        WriteTallies tally = select(write.namespace(), write.key());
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
        select(id.namespace(), id.key()).measured(sizeBytes, now);
        due.remove(id);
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
    }

    private WriteTallies select(Namespace namespace, Key key) {
        while (tallies >= MAX_TALLIES) {
            evict();
        }
        WriteTallies own = byCollection.get(namespace);
        if (own == null) {
            own = new WriteTallies();
            byCollection.put(namespace, own);
            tallies += own.size();
        }
        tallies += own.select(key) ? 1 : 0;
        return own;
    }

    /** Drops the older part of each of the fullest collections, so that the search for them is rare. */
    private void evict() {
        int most = byCollection.values().stream()
                .mapToInt(WriteTallies::size)
                .max()
                .orElse(0);
        byCollection.values().stream().filter(own -> 2 * own.size() >= most).forEach(WriteTallies::age);
        byCollection.values().removeIf(WriteTallies::isEmpty);
        tallies = byCollection.values().stream().mapToInt(WriteTallies::size).sum();
    }
}
