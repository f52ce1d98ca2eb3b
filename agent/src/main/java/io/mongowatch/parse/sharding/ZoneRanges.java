package io.mongowatch.parse.sharding;

import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.parse.Reply;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The zone ranges of all collections, as one query gives them, within a limit in bytes. */
public final class ZoneRanges {
    /** The limit of the query, which must sort by collection and lower bound. */
    public static final int MAX_RANGES = 10_000;

    private static final int RANGE_BYTES = 128;

    private final MemoryBudget memory;
    private final Map<Namespace, List<ShardedCollection.Zone>> zones = new HashMap<>();
    private final Set<Namespace> cut = new HashSet<>();
    private @Nullable Namespace last;
    private int rows;
    private long bytes;

    public ZoneRanges(MemoryBudget memory) {
        this.memory = memory;
    }

    public void take(Reply range) {
        Namespace namespace = Namespace.parse(range.text("ns"));
        last = namespace;
        rows++;
        boolean full = bytes > memory.bytes(MemoryBudget.Share.ZONES);
        if (full) {
            memory.noteDropped(MemoryBudget.Share.ZONES);
        }
        if (full || !ChunkTable.hasBounds(range)) {
            cut.add(namespace);
            return;
        }
        ShardedCollection.Zone zone = new ShardedCollection.Zone(
                range.text("tag"),
                BsonKey.of(range.child("min").bson()),
                BsonKey.of(range.child("max").bson()));
        bytes += RANGE_BYTES
                + zone.name().length()
                + zone.min().sizeBytes()
                + zone.max().sizeBytes();
        zones.computeIfAbsent(namespace, unused -> new ArrayList<>()).add(zone);
    }

    /** In key order. A collection with some left out has none here, since those would look like gaps. */
    List<ShardedCollection.Zone> of(Namespace namespace) {
        return areWhole(namespace) ? zones.getOrDefault(namespace, List.of()) : List.of();
    }

    /** A result that reached its limit vouches only for the collections that it went past. */
    boolean areWhole(Namespace namespace) {
        return !cut.contains(namespace)
                && (rows < MAX_RANGES || (zones.containsKey(namespace) && !namespace.equals(last)));
    }
}
