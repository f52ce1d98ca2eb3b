package io.mongowatch.parse.sharding;

import static io.mongowatch.model.Unit.MIB;
import static java.util.Objects.requireNonNull;

import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.parse.BsonOrder;
import io.mongowatch.parse.Reply;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;

/** One collection's chunks, kept current by merging in those that changed. */
public final class ChunkTable {
    /** The table itself, and the collection's description that is made from it. */
    private static final int TABLE_BYTES = 600;

    private static final int CHANGE_BYTES = 100;
    /** A merge decodes the bounds of its changes, which then take several times their size. */
    private static final long MAX_UNMERGED_BYTES = MIB;

    private final List<ShardedCollection.Chunk> changes = new ArrayList<>();
    private PackedChunks chunks = PackedChunks.EMPTY;
    private long unmergedBytes;
    private Map<String, Integer> perShard = Map.of();
    private BsonTimestamp version = new BsonTimestamp(0, 0);

    /** Takes one {@code config.chunks} document. A collection's must come in order of {@code lastmod}. */
    public void add(Reply chunk) {
        ShardedCollection.Chunk parsed = parse(chunk);
        changes.add(parsed);
        unmergedBytes += CHANGE_BYTES + parsed.min().sizeBytes() + parsed.max().sizeBytes();
        version = requireNonNull(chunk.value("lastmod")).asTimestamp();
        if (unmergedBytes >= MAX_UNMERGED_BYTES) {
            merge();
        }
    }

    /** Whether the server has sent both bounds of a chunk or zone. It leaves out one that is too long. */
    public static boolean hasBounds(Reply range) {
        return range.has("min") && range.has("max");
    }

    public static ShardedCollection.Chunk parse(Reply chunk) {
        return new ShardedCollection.Chunk(
                BsonKey.of(chunk.child("min").bson()),
                BsonKey.of(chunk.child("max").bson()),
                chunk.text("shard").intern());
    }

    public BsonTimestamp version() {
        return version;
    }

    /** An estimate of the memory that it takes, without the changes that wait for a merge. */
    public long sizeBytes() {
        return chunks.isEmpty() ? 0 : TABLE_BYTES + chunks.sizeBytes();
    }

    public boolean isMerged() {
        return changes.isEmpty();
    }

    public int size() {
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
        unmergedBytes = 0;
        PackedChunks.Builder merged = new PackedChunks.Builder();
        int from = 0;
        for (ShardedCollection.Chunk chunk : fresh.values()) {
            int next = from + ShardedCollection.firstAtOrAfter(chunks.subList(from, chunks.size()), chunk.min());
            chunks.subList(from, next).forEach(merged::add);
            merged.add(chunk);
            from = next;
            while (from < chunks.size() && chunks.get(from).min().compareTo(chunk.max()) < 0) {
                from++;
            }
        }
        chunks.subList(from, chunks.size()).forEach(merged::add);
        chunks = merged.build();
        perShard = Map.copyOf(
                chunks.stream().collect(Collectors.toMap(ShardedCollection.Chunk::shard, chunk -> 1, Integer::sum)));
    }
}
