package io.mongowatch.source.sharding;

import static io.mongowatch.mongo.Commands.doc;
import static io.mongowatch.mongo.Commands.fields;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.model.sharding.ShardingMap;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.parse.sharding.CollectionEntry;
import io.mongowatch.parse.sharding.ZoneRanges;
import io.mongowatch.schedule.Priority;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.Servers;
import io.mongowatch.source.SourceSpec;
import io.mongowatch.source.collection.CatalogPoll;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.Map;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonValue;

/** Reads shard keys, zones and chunks from the config database. */
public final class ShardingPoll implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("chunks")
            .offers(ShardingMap.class)
            .needs(Grant.Resource.CONFIG, "find")
            .onlyWhenSharded()
            .easedWhenQuiet()
            .polled(ofSeconds(5));

    /** An unsharded collection that was moved is listed too, as unsplittable. */
    private static final BsonDocument COLLECTIONS = Commands.find(
                    "collections",
                    doc("unsplittable", doc("$ne", true)),
                    fields("key", "uuid", "lastmodEpoch", "noBalance", "permitMigrations", "maxChunkSizeBytes"))
            .append("limit", new BsonInt32(CatalogPoll.MAX_COLLECTIONS));

    private static final BsonDocument ZONES = Commands.find("tags", doc(), ChunkReader.boundsAnd("ns", "tag"))
            .append("sort", doc("ns", 1, "min", 1))
            .append("limit", new BsonInt32(ZoneRanges.MAX_RANGES));

    private final EngineLink engine;
    private final Servers servers;
    private final ChunkReader chunks;

    public ShardingPoll(EngineLink engine, Servers servers) {
        this.engine = engine;
        this.servers = servers;
        chunks = new ChunkReader(engine, servers);
    }

    @Override
    public Future<String> read() {
        Gateway router = servers.router(Priority.ROUTINE);
        Map<BsonValue, CollectionEntry> collections = new HashMap<>();
        ZoneRanges zones = new ZoneRanges(engine.inventory().memory());
        return router.each("config", COLLECTIONS, row -> {
                    CollectionEntry entry = new CollectionEntry(row);
                    if (engine.tuning().watches(entry.namespace())) {
                        collections.put(entry.uuid(), entry);
                    }
                })
                .compose(done -> chunks.refresh(collections.values()).mapEmpty())
                .compose(done -> router.each("config", ZONES, zones::take))
                .compose(done -> router.first("config", doc("find", "settings", "filter", doc("_id", "chunksize"))))
                .map(setting -> {
                    Map<Namespace, ShardedCollection> all = new HashMap<>();
                    collections.forEach((uuid, entry) -> all.put(
                            entry.namespace(),
                            entry.describe(chunks.table(uuid), chunks.flagged(uuid), zones, setting)));
                    engine.emit(new ShardingMap(all));
                    long cut =
                            all.values().stream().filter(each -> !each.whole()).count();
                    return cut == 0
                            ? ""
                            : cut + " collections have more chunks or zones, or longer bounds, than the agent holds";
                });
    }
}
