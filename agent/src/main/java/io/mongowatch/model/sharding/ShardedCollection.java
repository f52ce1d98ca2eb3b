package io.mongowatch.model.sharding;

import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.operation.Shape;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/**
 * A sharded collection's routing table.
 *
 * @param hashedField the hashed field of the key, or empty
 * @param chunks in key order; the same list object for as long as nothing changed, and empty past the chunk limit
 * @param flagged the chunks that the balancer has marked jumbo
 * @param whole false if its chunks or zones are past a limit, and so are not all here
 */
public record ShardedCollection(
        Namespace namespace,
        List<String> keyFields,
        String hashedField,
        double chunkSizeBytes,
        boolean balancingEnabled,
        List<Chunk> chunks,
        Map<String, Integer> chunksPerShard,
        List<Chunk> flagged,
        List<Zone> zones,
        boolean whole) {
    /** A range of keys, from {@code min} up to but excluding {@code max}, and its owner. */
    public record Chunk(Key min, Key max, String shard) {}

    /** A range of keys assigned to a zone. */
    public record Zone(String name, Key min, Key max) {}

    /** Whether mongos must send a shape to every shard. */
    public boolean scatters(Shape shape) {
        return shape.scattersOn(keyFields.get(0), keyFields.get(0).equals(hashedField));
    }

    /** The chunks from the one that holds {@code key} onward. A hashed field must already be hashed. */
    public List<Chunk> chunksFrom(Key key) {
        int found = search(chunks, key);
        return chunks.subList(found >= 0 ? found : Math.max(0, -found - 2), chunks.size());
    }

    /** The chunks that hold any part of a zone's range. */
    public List<Chunk> chunksIn(Zone zone) {
        List<Chunk> onward = chunksFrom(zone.min());
        return onward.subList(0, firstAtOrAfter(onward, zone.max()));
    }

    /** The index of the first of these ordered chunks that starts at or after a key. */
    public static int firstAtOrAfter(List<Chunk> chunks, Key key) {
        int found = search(chunks, key);
        return found >= 0 ? found : -found - 1;
    }

    private static int search(List<Chunk> chunks, Key key) {
        return Collections.binarySearch(chunks, new Chunk(key, key, ""), Comparator.comparing(Chunk::min));
    }
}
