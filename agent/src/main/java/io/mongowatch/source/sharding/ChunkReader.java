package io.mongowatch.source.sharding;

import static io.mongowatch.mongo.Commands.doc;
import static io.mongowatch.mongo.Commands.fields;
import static java.util.Objects.requireNonNull;

import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.mongo.Commands;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.sharding.ChunkTable;
import io.mongowatch.parse.sharding.CollectionEntry;
import io.mongowatch.schedule.Priority;
import io.mongowatch.schedule.Steps;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.Servers;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the chunks of all sharded collections, by their UUIDs, within one limit in bytes. It reads again only what
 * changed.
 */
final class ChunkReader {
    private static final long RETRY_MILLIS = 3_600_000;
    private static final int MAX_FLAGGED = 200;
    private static final int COLLECTIONS_PER_QUERY = 100;
    /** The jumbo flag has no index and does not raise a chunk's version, so looking for it scans every chunk. */
    private static final double FLAG_SCAN_MILLIS_PER_CHUNK = 0.5;

    private static final BsonDocument FIELDS = boundsAnd("uuid", "shard", "lastmod");

    private final EngineLink engine;
    private final Servers servers;
    private final Map<BsonValue, ChunkTable> tables = new HashMap<>();
    private final Map<BsonValue, Long> overLimitMillis = new HashMap<>();
    private Map<BsonValue, BsonValue> epochs = Map.of();
    private final Deque<BsonValue> turns = new ArrayDeque<>();
    private Map<BsonValue, List<ShardedCollection.Chunk>> flagged = Map.of();
    private long flagsReadMillis;
    /** The collection whose chunks are coming in. Only its table has changes that are not merged. */
    private @Nullable BsonValue loading;
    /** What the other tables take. */
    private long othersBytes;

    ChunkReader(EngineLink engine, Servers servers) {
        this.engine = engine;
        this.servers = servers;
    }

    /** A projection of a range's bounds, unless they are too long to hold, and of these fields. */
    static BsonDocument boundsAnd(String... names) {
        BsonDocument projection =
                doc("_id", 0, "min", BsonKey.unlessTooLong("$min"), "max", BsonKey.unlessTooLong("$max"));
        projection.putAll(fields(names));
        return projection;
    }

    /** Empty for a collection that is past the limit, or has a bound that is too long. */
    Optional<ChunkTable> table(BsonValue uuid) {
        return Optional.ofNullable(tables.get(uuid));
    }

    List<ShardedCollection.Chunk> flagged(BsonValue uuid) {
        return flagged.getOrDefault(uuid, List.of());
    }

    /** Loads new collections whole, and takes turns among the known ones. A new epoch makes one new. */
    Future<?> refresh(Collection<CollectionEntry> collections) {
        Map<BsonValue, BsonValue> earlier = epochs;
        epochs = collections.stream().collect(Collectors.toMap(CollectionEntry::uuid, CollectionEntry::epoch));
        Set<BsonValue> present = epochs.keySet();
        tables.keySet().removeIf(uuid -> !Objects.equals(epochs.get(uuid), earlier.get(uuid)));
        overLimitMillis.values().removeIf(since -> engine.now() - since > RETRY_MILLIS);
        turns.removeIf(uuid -> !tables.containsKey(uuid));
        List<BsonValue> due = new ArrayList<>();
        for (int i = Math.min(turns.size(), COLLECTIONS_PER_QUERY); i > 0; i--) {
            due.add(turns.element());
            turns.add(turns.remove());
        }
        for (BsonValue uuid : present) {
            if (!overLimitMillis.containsKey(uuid) && tables.putIfAbsent(uuid, new ChunkTable()) == null) {
                turns.add(uuid);
                due.add(uuid);
            }
        }
        List<Integer> starts = IntStream.iterate(0, start -> start < due.size(), start -> start + COLLECTIONS_PER_QUERY)
                .boxed()
                .toList();
        return Steps.inTurn(
                        starts,
                        start -> readChanges(due.subList(start, Math.min(due.size(), start + COLLECTIONS_PER_QUERY))))
                .compose(done -> readFlags());
    }

    private Future<Void> readChanges(List<BsonValue> uuids) {
        List<BsonDocument> newer = uuids.stream()
                .map(uuid -> doc(
                        "uuid",
                        uuid,
                        "lastmod",
                        doc("$gt", requireNonNull(tables.get(uuid)).version())))
                .toList();
        othersBytes = tables.values().stream().mapToLong(ChunkTable::sizeBytes).sum();
        BsonDocument command =
                Commands.find("chunks", doc("$or", newer), FIELDS).append("sort", doc("uuid", 1, "lastmod", 1));
        return servers.router(Priority.ROUTINE)
                .each("config", command, this::take)
                .andThen(done -> finishLoading());
    }

    private void take(Reply chunk) {
        BsonValue uuid = CollectionEntry.uuidOf(chunk);
        ChunkTable table = tables.get(uuid);
        if (table == null) {
            return;
        }
        if (!uuid.equals(loading)) {
            finishLoading();
            loading = uuid;
            othersBytes -= table.sizeBytes();
        }
        if (!ChunkTable.hasBounds(chunk)) {
            leaveOut(uuid);
            return;
        }
        table.add(chunk);
        if (table.isMerged()) {
            keepIfItFits(uuid, table);
        }
    }

    private void finishLoading() {
        BsonValue uuid = loading;
        loading = null;
        ChunkTable table = tables.get(uuid);
        if (uuid != null && table != null) {
            table.chunks();
            othersBytes += keepIfItFits(uuid, table) ? table.sizeBytes() : 0;
        }
    }

    private boolean keepIfItFits(BsonValue uuid, ChunkTable table) {
        MemoryBudget memory = engine.inventory().memory();
        if (othersBytes + table.sizeBytes() <= memory.bytes(MemoryBudget.Share.CHUNKS)) {
            return true;
        }
        memory.noteDropped(MemoryBudget.Share.CHUNKS);
        leaveOut(uuid);
        return false;
    }

    private void leaveOut(BsonValue uuid) {
        tables.remove(uuid);
        overLimitMillis.put(uuid, engine.now());
    }

    private Future<?> readFlags() {
        if (engine.now() - flagsReadMillis
                < tables.values().stream().mapToInt(ChunkTable::size).sum() * FLAG_SCAN_MILLIS_PER_CHUNK) {
            return Future.succeededFuture();
        }
        return servers.router(Priority.ROUTINE)
                .list(
                        "config",
                        doc("find", "chunks", "filter", doc("jumbo", true), "projection", FIELDS, "limit", MAX_FLAGGED))
                .onSuccess(chunks -> {
                    flagsReadMillis = engine.now();
                    flagged = chunks.stream()
                            .filter(ChunkTable::hasBounds)
                            .collect(Collectors.groupingBy(
                                    CollectionEntry::uuidOf,
                                    Collectors.mapping(ChunkTable::parse, Collectors.toList())));
                });
    }
}
