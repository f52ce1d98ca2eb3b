package io.mongowatch.source.sharding;

import static io.mongowatch.model.Unit.MIB;
import static io.mongowatch.mongo.Commands.doc;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.model.sharding.ShardingMap;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.mongo.Reply;
import io.mongowatch.source.BsonKey;
import io.mongowatch.source.Poll;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.collection.CatalogPoll;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonValue;

/** Reads shard keys, zones and chunks from the config database. Chunks are read again only where they changed. */
public final class ShardingPoll implements Poll {
    static final int MAX_CHUNKS = 200_000;
    private static final int MAX_FLAGGED = 200;
    private static final int MAX_ZONE_RANGES = 10_000;
    private static final int COLLECTIONS_PER_QUERY = 100;
    private static final double DEFAULT_CHUNK_MIB = 128;
    /** The jumbo flag has no index and does not raise a chunk's version, so looking for it scans every chunk. */
    private static final double FLAG_SCAN_MILLIS_PER_CHUNK = 0.5;

    private final SourceContext context;
    private final Map<BsonValue, ChunkTable> tables = new HashMap<>();
    private final Set<BsonValue> overLimit = new HashSet<>();
    private final Deque<BsonValue> turns = new ArrayDeque<>();
    private Map<BsonValue, List<ShardedCollection.Chunk>> flagged = Map.of();
    private long flagsReadMillis;

    public ShardingPoll(SourceContext context) {
        this.context = context;
    }

    @Override
    public Future<String> read() {
        Gateway router = context.router();
        Map<BsonValue, Reply> collections = new HashMap<>();
        Map<Namespace, List<ShardedCollection.Zone>> zones = new HashMap<>();
        // An unsharded collection that was moved is listed too, as unsplittable.
        return router.each(
                        "config",
                        doc(
                                "find",
                                "collections",
                                "filter",
                                doc("unsplittable", doc("$ne", true)),
                                "projection",
                                doc("key", 1, "uuid", 1, "noBalance", 1, "maxChunkSizeBytes", 1),
                                "limit",
                                CatalogPoll.MAX_COLLECTIONS),
                        entry -> {
                            if (context.tuning().watches(Namespace.parse(entry.text("_id")))) {
                                collections.put(uuid(entry), entry);
                            }
                        })
                .compose(done -> readChunks(collections.keySet()))
                .compose(done -> readFlags())
                .compose(done -> router.each(
                        "config",
                        doc("find", "tags", "sort", doc("ns", 1, "min", 1), "limit", MAX_ZONE_RANGES),
                        range -> zones.computeIfAbsent(Namespace.parse(range.text("ns")), unused -> new ArrayList<>())
                                .add(new ShardedCollection.Zone(
                                        range.text("tag"),
                                        BsonKey.of(range.child("min").bson()),
                                        BsonKey.of(range.child("max").bson())))))
                .compose(done -> router.first("config", doc("find", "settings", "filter", doc("_id", "chunksize"))))
                .map(setting -> {
                    Map<Namespace, ShardedCollection> all = new HashMap<>();
                    collections.forEach((uuid, entry) -> {
                        Namespace namespace = Namespace.parse(entry.text("_id"));
                        ChunkTable table = tables.getOrDefault(uuid, new ChunkTable());
                        Reply key = entry.child("key");
                        List<String> fields = List.copyOf(key.bson().keySet());
                        all.put(
                                namespace,
                                new ShardedCollection(
                                        namespace,
                                        fields,
                                        fields.stream()
                                                .filter(field -> key.text(field).equals("hashed"))
                                                .findFirst()
                                                .orElse(""),
                                        entry.numberOr(
                                                setting.numberOr(DEFAULT_CHUNK_MIB, "value") * MIB,
                                                "maxChunkSizeBytes"),
                                        !entry.isTrue("noBalance"),
                                        table.chunks(),
                                        table.perShard(),
                                        flagged.getOrDefault(uuid, List.of()),
                                        zones.getOrDefault(namespace, List.of())));
                    });
                    context.emit(new ShardingMap(all));
                    return overLimit.isEmpty()
                            ? ""
                            : overLimit.size() + " collections are past the limit of " + MAX_CHUNKS
                                    + " chunks and have no chunk map";
                });
    }

    /** Loads new collections whole, and takes turns among the known ones. */
    private Future<Void> readChunks(Set<BsonValue> present) {
        tables.keySet().retainAll(present);
        overLimit.retainAll(present);
        turns.removeIf(uuid -> !tables.containsKey(uuid));
        List<BsonValue> due = new ArrayList<>();
        for (int i = Math.min(turns.size(), COLLECTIONS_PER_QUERY); i > 0; i--) {
            due.add(turns.element());
            turns.add(turns.remove());
        }
        for (BsonValue uuid : present) {
            if (!overLimit.contains(uuid) && tables.putIfAbsent(uuid, new ChunkTable()) == null) {
                turns.add(uuid);
                due.add(uuid);
            }
        }
        List<Integer> starts = IntStream.iterate(0, start -> start < due.size(), start -> start + COLLECTIONS_PER_QUERY)
                .boxed()
                .toList();
        return SourceContext.inTurn(
                starts, start -> readChanges(due.subList(start, Math.min(due.size(), start + COLLECTIONS_PER_QUERY))));
    }

    private Future<Void> readChanges(List<BsonValue> uuids) {
        List<BsonDocument> newer = uuids.stream()
                .map(uuid -> doc(
                        "uuid",
                        uuid,
                        "lastmod",
                        doc("$gt", requireNonNull(tables.get(uuid)).version())))
                .toList();
        AtomicInteger held = new AtomicInteger(chunkCount());
        return context.router()
                .each(
                        "config",
                        doc(
                                "find",
                                "chunks",
                                "filter",
                                doc("$or", newer),
                                "sort",
                                doc("uuid", 1, "lastmod", 1),
                                "projection",
                                doc("_id", 0, "uuid", 1, "min", 1, "max", 1, "shard", 1, "lastmod", 1)),
                        chunk -> {
                            BsonValue uuid = uuid(chunk);
                            ChunkTable table = tables.get(uuid);
                            if (table == null) {
                                return;
                            }
                            table.add(chunk);
                            if (held.incrementAndGet() > MAX_CHUNKS) {
                                held.addAndGet(-table.size());
                                tables.remove(uuid);
                                overLimit.add(uuid);
                            }
                        });
    }

    private Future<?> readFlags() {
        if (context.now() - flagsReadMillis < chunkCount() * FLAG_SCAN_MILLIS_PER_CHUNK) {
            return Future.succeededFuture();
        }
        return context.router()
                .list("config", doc("find", "chunks", "filter", doc("jumbo", true), "limit", MAX_FLAGGED))
                .onSuccess(chunks -> {
                    flagsReadMillis = context.now();
                    flagged = chunks.stream()
                            .collect(Collectors.groupingBy(
                                    ShardingPoll::uuid, Collectors.mapping(ChunkTable::parse, Collectors.toList())));
                });
    }

    private int chunkCount() {
        return tables.values().stream().mapToInt(ChunkTable::size).sum();
    }

    private static BsonValue uuid(Reply entry) {
        return requireNonNullElse(entry.value("uuid"), BsonNull.VALUE);
    }
}
