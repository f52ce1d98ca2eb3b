package io.mongowatch.source.sharding;

import static java.util.Objects.requireNonNull;

import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.parse.BsonOrder;
import io.mongowatch.parse.Reply;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;

/** One collection's chunks, kept current by merging in those that changed. */
public final class ChunkTable {
    private static final int CHUNK_BYTES = 100;
    /** A merge decodes the bounds of its changes, which then take many times their size. */
    private static final int MAX_UNMERGED = 20_000;

    private final List<ShardedCollection.Chunk> changes = new ArrayList<>();
    private List<ShardedCollection.Chunk> chunks = List.of();
    private long sizeBytes;
    private Map<String, Integer> perShard = Map.of();
    private BsonTimestamp version = new BsonTimestamp(0, 0);

    /** Takes one {@code config.chunks} document. A collection's must come in order of {@code lastmod}. */
    public void add(Reply chunk) {
        ShardedCollection.Chunk parsed = parse(chunk);
        changes.add(parsed);
        sizeBytes += sizeBytes(parsed);
        version = requireNonNull(chunk.value("lastmod")).asTimestamp();
        if (changes.size() >= MAX_UNMERGED) {
            merge();
        }
    }

    static ShardedCollection.Chunk parse(Reply chunk) {
        return new ShardedCollection.Chunk(
                BsonKey.of(chunk.child("min").bson()),
                BsonKey.of(chunk.child("max").bson()),
                chunk.text("shard").intern());
    }

    BsonTimestamp version() {
        return version;
    }

    /** An estimate of the memory that it takes. */
    long sizeBytes() {
        return sizeBytes;
    }

    private static int sizeBytes(ShardedCollection.Chunk chunk) {
        return CHUNK_BYTES + chunk.min().sizeBytes() + chunk.max().sizeBytes();
    }

    int size() {
        return chunks.size() + changes.size();
    }

    /** In key order. It is a new list only if something changed. */
    public List<ShardedCollection.Chunk> chunks() {
        if (!changes.isEmpty()) {
            merge();
        }
        return chunks;
    }

    Map<String, Integer> perShard() {
        return perShard;
    }

    private void merge() {
        // A chunk may have changed again while the changes were read, so later ones replace earlier ones.
        TreeMap<BsonDocument, ShardedCollection.Chunk> fresh = new TreeMap<>(BsonOrder::compare);
        for (ShardedCollection.Chunk chunk : changes) {
            BsonDocument min = BsonKey.document(chunk.min());
            fresh.subMap(min, BsonKey.document(chunk.max())).clear();
            fresh.put(min, chunk);
        }
        changes.clear();
        List<ShardedCollection.Chunk> merged = new ArrayList<>(chunks.size() + fresh.size());
        int from = 0;
        for (ShardedCollection.Chunk chunk : fresh.values()) {
            int next = from + ShardedCollection.firstAtOrAfter(chunks.subList(from, chunks.size()), chunk.min());
            merged.addAll(chunks.subList(from, next));
            merged.add(chunk);
            from = next;
            while (from < chunks.size() && chunks.get(from).min().compareTo(chunk.max()) < 0) {
                from++;
            }
        }
        merged.addAll(chunks.subList(from, chunks.size()));
        chunks = Collections.unmodifiableList(merged);
        sizeBytes = merged.stream().mapToLong(ChunkTable::sizeBytes).sum();
        perShard = merged.stream().collect(Collectors.toMap(ShardedCollection.Chunk::shard, chunk -> 1, Integer::sum));
    }
}
