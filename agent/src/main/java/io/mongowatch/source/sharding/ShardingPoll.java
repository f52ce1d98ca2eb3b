package io.mongowatch.source.sharding;

import static io.mongowatch.model.Unit.MIB;
import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.model.sharding.ShardingMap;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.parse.Reply;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.SourceSpec;
import io.mongowatch.source.collection.CatalogPoll;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** Reads shard keys, zones and chunks from the config database. */
public final class ShardingPoll implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("chunks")
            .offers(ShardingMap.class)
            .needs(Grant.Resource.CONFIG, "find")
            .onlyWhenSharded()
            .easedWhenQuiet()
            .polled(ofSeconds(5), ShardingPoll::new);

    private static final double DEFAULT_CHUNK_MIB = 128;

    private final SourceContext context;
    private final ChunkReader chunks;

    ShardingPoll(SourceContext context) {
        this.context = context;
        chunks = new ChunkReader(context);
    }

    @Override
    public Future<String> read() {
        Gateway router = context.router();
        Map<BsonValue, Reply> collections = new HashMap<>();
        ZoneRanges zones = new ZoneRanges(context.inventory.memory());
        // An unsharded collection that was moved is listed too, as unsplittable.
        BsonDocument sharded = doc(
                "find",
                "collections",
                "filter",
                doc("unsplittable", doc("$ne", true)),
                "projection",
                doc(
                        "key",
                        1,
                        "uuid",
                        1,
                        "lastmodEpoch",
                        1,
                        "noBalance",
                        1,
                        "permitMigrations",
                        1,
                        "maxChunkSizeBytes",
                        1),
                "limit",
                CatalogPoll.MAX_COLLECTIONS);
        return router.each("config", sharded, entry -> {
                    if (context.tuning().watches(Namespace.parse(entry.text("_id")))) {
                        collections.put(ChunkReader.uuid(entry), entry);
                    }
                })
                .compose(done -> chunks.refresh(collections.values()).mapEmpty())
                .compose(done -> router.each("config", ZoneRanges.command(), zones::take))
                .compose(done -> router.first("config", doc("find", "settings", "filter", doc("_id", "chunksize"))))
                .map(setting -> {
                    Map<Namespace, ShardedCollection> all = new HashMap<>();
                    collections.values().stream()
                            .map(entry -> describe(entry, zones, setting.numberOr(DEFAULT_CHUNK_MIB, "value") * MIB))
                            .forEach(each -> all.put(each.namespace(), each));
                    context.emit(new ShardingMap(all));
                    long cut =
                            all.values().stream().filter(each -> !each.whole()).count();
                    return cut == 0
                            ? ""
                            : cut + " collections have more chunks or zones, or longer bounds, than the agent holds";
                });
    }

    private ShardedCollection describe(Reply entry, ZoneRanges zones, double usualChunkBytes) {
        Namespace namespace = Namespace.parse(entry.text("_id"));
        Optional<ChunkTable> held = chunks.table(ChunkReader.uuid(entry));
        ChunkTable table = held.orElseGet(ChunkTable::new);
        Reply key = entry.child("key");
        List<String> fields = List.copyOf(key.bson().keySet());
        return new ShardedCollection(
                namespace,
                fields,
                fields.stream()
                        .filter(field -> key.text(field).equals("hashed"))
                        .findFirst()
                        .orElse(""),
                entry.numberOr(usualChunkBytes, "maxChunkSizeBytes"),
                !entry.isTrue("noBalance") && (!entry.has("permitMigrations") || entry.isTrue("permitMigrations")),
                table.chunks(),
                table.perShard(),
                chunks.flagged(ChunkReader.uuid(entry)),
                zones.of(namespace),
                held.isPresent() && zones.areWhole(namespace));
    }
}
