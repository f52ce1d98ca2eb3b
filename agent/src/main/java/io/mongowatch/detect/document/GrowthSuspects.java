package io.mongowatch.detect.document;

import static io.mongowatch.model.Unit.KIB;
import static io.mongowatch.model.Unit.MIB;

import io.mongowatch.model.DocumentId;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.write.Write;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.SubjectMaps;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Recently updated documents that might be large. Those written once or twice are only hints, and the collection with
 * the most of them gives some up when they fill their memory. So a flood in one collection costs no other its suspects.
 */
final class GrowthSuspects {
    private static final long MAX_BYTES = 4 * MIB;
    private static final int ENTRY_BYTES = 200;
    private static final int HITS_TO_MEASURE = 3;
    private static final long REST_MILLIS = 5000;

    private final Map<Namespace, LinkedHashMap<Key, Suspect>> byCollection = new HashMap<>();
    private final SubjectMap<DocumentId, Suspect> due;
    private long bytes;

    private static final class Suspect {
        int hits;
        /** The last measured size or a lower bound, plus all that was written since. */
        double mightBe;

        long measuredMillis;
    }

    GrowthSuspects(SubjectMaps memory) {
        due = memory.map(512 * KIB, suspect -> 64);
    }

    /** Notes an update. The document becomes due once it is written repeatedly, or could have reached the floor. */
    void written(Write write, double floorBytes, long now) {
        Suspect suspect = find(write.namespace(), write.key());
        suspect.hits++;
        suspect.mightBe += (double) (write.bytes() + write.largestPath().length()) * write.weight();
        if (suspect.measuredMillis == 0) {
            // Index N proves an array of at least N + 1 elements.
            suspect.mightBe = Math.max(
                    suspect.mightBe, (FieldPaths.trailingIndex(write.largestPath()) + 1.0) * write.largestBytes());
        }
        boolean worthMeasuring = suspect.measuredMillis == 0
                ? suspect.hits >= HITS_TO_MEASURE || suspect.mightBe >= floorBytes / 2
                : suspect.mightBe >= floorBytes && now - suspect.measuredMillis >= REST_MILLIS;
        if (worthMeasuring) {
            due.touch(new DocumentId(write.namespace(), write.key()), () -> suspect);
        }
    }

    /** Notes that a document is small. */
    void measured(DocumentId id, double sizeBytes, long now) {
        Suspect suspect = find(id.namespace(), id.key());
        suspect.mightBe = sizeBytes;
        suspect.measuredMillis = now;
        due.remove(id);
    }

    /** Notes that a document is followed from now on. */
    void forget(DocumentId id) {
        due.remove(id);
    }

    /** The documents to measure, those likeliest to be large first. Each stays due until it has been measured. */
    List<DocumentId> due() {
        return due.entries().entrySet().stream()
                .sorted(Comparator.comparingDouble(entry -> -entry.getValue().mightBe))
                .map(Map.Entry::getKey)
                .toList();
    }

    /** A collection made anew can hold large documents under keys that were measured as small. */
    void dropped(Namespace namespace) {
        Map<Key, Suspect> gone = byCollection.remove(namespace);
        if (gone != null) {
            gone.keySet().forEach(key -> bytes -= ENTRY_BYTES + key.sizeBytes());
        }
    }

    private Suspect find(Namespace namespace, Key key) {
        Map<Key, Suspect> suspects =
                byCollection.computeIfAbsent(namespace, unused -> new LinkedHashMap<>(4, 0.75f, true));
        Suspect suspect = suspects.get(key);
        if (suspect == null) {
            suspect = new Suspect();
            suspects.put(key, suspect);
            bytes += ENTRY_BYTES + key.sizeBytes();
            while (bytes > MAX_BYTES) {
                evict();
            }
        }
        return suspect;
    }

    /** Drops the older half of each of the fullest collections, so that the search for them is rare. */
    private void evict() {
        int most = byCollection.values().stream().mapToInt(Map::size).max().orElse(0);
        for (Map<Key, Suspect> suspects : byCollection.values()) {
            Iterator<Key> oldest = suspects.keySet().iterator();
            for (int left = 2 * suspects.size() >= most ? (suspects.size() + 1) / 2 : 0; left > 0; left--) {
                bytes -= ENTRY_BYTES + oldest.next().sizeBytes();
                oldest.remove();
            }
        }
        byCollection.values().removeIf(Map::isEmpty);
    }
}
