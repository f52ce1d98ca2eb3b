package io.mongowatch.parse.sharding;

import static io.mongowatch.model.Unit.MIB;
import static java.util.Objects.requireNonNullElse;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.parse.Reply;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.bson.BsonNull;
import org.bson.BsonValue;

/** One document of {@code config.collections}. */
public record CollectionEntry(Reply entry) {
    private static final double DEFAULT_CHUNK_MIB = 128;

    /** The collection that an entry or a chunk belongs to. */
    public static BsonValue uuidOf(Reply document) {
        return requireNonNullElse(document.value("uuid"), BsonNull.VALUE);
    }

    public BsonValue uuid() {
        return uuidOf(entry);
    }

    /** Refining a shard key rewrites every bound, and changes only this. */
    public BsonValue epoch() {
        return requireNonNullElse(entry.value("lastmodEpoch"), BsonNull.VALUE);
    }

    public Namespace namespace() {
        return Namespace.parse(entry.text("_id"));
    }

    /** The fields of its key, as in {@code user_id (hashed)}; empty if it is not sharded. */
    public String keyInWords() {
        Reply key = entry.isTrue("unsplittable") ? Reply.EMPTY : entry.child("key");
        return key.bson().keySet().stream()
                .map(field -> field + (isHashed(field) ? " (hashed)" : ""))
                .collect(Collectors.joining(", "));
    }

    /**
     * Joins it with the rest of the config database.
     *
     * @param held its chunks, unless there was no room for them
     * @param chunkSize the cluster's setting, or an empty reply
     */
    public ShardedCollection describe(
            Optional<ChunkTable> held, List<ShardedCollection.Chunk> jumbo, ZoneRanges zones, Reply chunkSize) {
        ChunkTable table = held.orElseGet(ChunkTable::new);
        List<String> fields = List.copyOf(entry.child("key").bson().keySet());
        return new ShardedCollection(
                namespace(),
                fields,
                fields.stream().filter(this::isHashed).findFirst().orElse(""),
                chunkSizeBytes(chunkSize),
                !entry.isTrue("noBalance") && (!entry.has("permitMigrations") || entry.isTrue("permitMigrations")),
                table.chunks(),
                table.perShard(),
                jumbo,
                zones.of(namespace()),
                held.isPresent() && zones.areWhole(namespace()));
    }

    /** Its own chunk size, or else that of the cluster's setting, which may be an empty reply. */
    public double chunkSizeBytes(Reply setting) {
        return entry.numberOr(setting.numberOr(DEFAULT_CHUNK_MIB, "value") * MIB, "maxChunkSizeBytes");
    }

    private boolean isHashed(String field) {
        return entry.text("key", field).equals("hashed");
    }
}
