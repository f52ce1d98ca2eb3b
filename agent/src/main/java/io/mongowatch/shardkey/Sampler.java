package io.mongowatch.shardkey;

import static io.mongowatch.model.Unit.MIB;
import static io.mongowatch.mongo.Commands.array;
import static io.mongowatch.mongo.Commands.doc;
import static java.util.Objects.requireNonNull;

import io.mongowatch.config.ConfigException;
import io.mongowatch.model.Namespace;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.parse.BsonOrder;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.cluster.TopologyParser;
import io.mongowatch.parse.sharding.CollectionEntry;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;

/** Reads what a dry run needs. Only the key fields and sizes of the sampled documents leave the server. */
public final class Sampler {
    private static final int MAX_TIME_MILLIS = 120_000;
    private static final long MAX_BYTES = 256 * MIB;
    private static final int IDS_PER_QUERY = 2000;
    private static final int MAX_CHUNKS = 200_000;
    private static final BsonDocument STATS = BsonDocument.parse("""
            {size: "$storageStats.size", count: "$storageStats.count", indexes: "$storageStats.totalIndexSize",
             orphans: "$storageStats.numOrphanDocs"}""");

    private final Gateway router;
    private final Namespace namespace;
    private long bytesRead;

    public Sampler(Gateway router, Namespace namespace) {
        this.router = router;
        this.namespace = namespace;
    }

    /** What the config database says of the collection. On a replica set it is all empty. */
    private record Sharding(Reply entry, Reply chunkSize, int shards) {}

    public Future<SampledDocuments> take(List<ShardKey> candidates, int size) {
        return requireCollection()
                .compose(found -> readSharding())
                .compose(sharding -> router.list(
                                namespace.database(), Commands.storageStats(namespace.collection(), STATS))
                        .compose(stats -> take(candidates, size, sharding, stats)));
    }

    private Future<SampledDocuments> take(List<ShardKey> candidates, int size, Sharding sharding, List<Reply> stats) {
        ShardKey current =
                sharding.entry().has("key") ? ShardKey.of(sharding.entry().child("key")) : null;
        double stored = sum(stats, "count");
        double documents = stored - sum(stats, "orphans");
        List<SampledDocuments.Column> columns = Stream.concat(candidates.stream(), Stream.ofNullable(current))
                .flatMap(key -> Stream.concat(key.columns().stream(), key.unhashedColumns().stream()))
                .distinct()
                .toList();
        SampledDocuments sample = new SampledDocuments(
                namespace,
                documents,
                sum(stats, "size") * documents / stored,
                sum(stats, "indexes"),
                new CollectionEntry(sharding.entry()).chunkSizeBytes(sharding.chunkSize()),
                sharding.shards(),
                current,
                new TreeMap<>(BsonOrder::compare),
                columns,
                new ArrayList<>());
        double smallestShard = stats.stream()
                .mapToDouble(part -> part.numberOr(0, "count"))
                .filter(count -> count > 0)
                .min()
                .orElse(0);
        return (current == null ? Future.succeededFuture() : readOwners(sample, sharding.entry()))
                .compose(done -> readRows(sample, size, smallestShard))
                .map(done -> {
                    if (sample.rows().isEmpty()) {
                        throw new ConfigException(namespace + " is empty, so there is nothing to try a key on");
                    }
                    return sample;
                });
    }

    private Future<?> requireCollection() {
        BsonDocument filter = doc("name", namespace.collection());
        BsonDocument command =
                doc("listCollections", 1, "nameOnly", true, "authorizedCollections", true, "filter", filter);
        return router.first(namespace.database(), command).map(entry -> {
            String type = entry.text("type");
            if (type.isEmpty()) {
                throw new ConfigException(namespace + " does not exist; names are case-sensitive");
            }
            if (!type.equals("collection")) {
                throw new ConfigException(namespace + " is a " + type + ", not a plain collection");
            }
            return entry;
        });
    }

    private Future<Sharding> readSharding() {
        return router.admin(doc("hello", 1)).compose(hello -> {
            if (TopologyParser.unsharded(hello, "").isPresent()) {
                return Future.succeededFuture(new Sharding(Reply.EMPTY, Reply.EMPTY, 0));
            }
            BsonDocument sharded = doc("_id", namespace.toString(), "unsplittable", doc("$ne", true));
            Future<Reply> entry = router.first("config", doc("find", "collections", "filter", sharded));
            Future<Reply> setting = router.first("config", doc("find", "settings", "filter", doc("_id", "chunksize")));
            Future<Integer> shards = router.admin(doc("listShards", 1))
                    .map(TopologyParser::shards)
                    .map(List::size);
            return Future.all(entry, setting, shards)
                    .map(done -> new Sharding(entry.result(), setting.result(), shards.result()));
        });
    }

    private Future<Void> readOwners(SampledDocuments sample, Reply entry) {
        BsonDocument filter = doc("uuid", CollectionEntry.uuidOf(entry));
        return router.each("config", doc("find", "chunks", "filter", filter, "limit", MAX_CHUNKS), chunk -> {
            BsonArray lowerBound =
                    new BsonArray(List.copyOf(chunk.child("min").bson().values()));
            sample.owners().put(lowerBound, chunk.text("shard"));
        });
    }

    private Future<Void> readRows(SampledDocuments sample, int size, double smallestShard) {
        // From 5% of a shard $sample would scan and sort it all, and a filtered scan is cheaper.
        if (size >= smallestShard * 0.04 && size >= sample.documents() * 0.005) {
            return read(
                    sample,
                    doc("$sampleRate", new BsonDouble(Math.min(1, size / Math.max(1, sample.documents())))),
                    size + size / 50);
        }
        // $sample loses the record id, so it only chooses the documents.
        List<BsonValue> ids = new ArrayList<>();
        Future<Void> reading = each(
                Commands.aggregate(
                        namespace.collection(), doc("$sample", doc("size", size)), doc("$project", doc("_id", 1))),
                row -> ids.add(requireNonNull(row.value("_id"))));
        for (int start = 0; start < size; start += IDS_PER_QUERY) {
            int from = start;
            reading = reading.compose(done -> {
                List<BsonValue> some =
                        ids.subList(Math.min(from, ids.size()), Math.min(from + IDS_PER_QUERY, ids.size()));
                return read(sample, doc("_id", doc("$in", some)), IDS_PER_QUERY);
            });
        }
        return reading;
    }

    private Future<Void> each(BsonDocument command, Consumer<Reply> action) {
        return router.forBulk()
                .each(namespace.database(), command.append("maxTimeMS", new BsonInt32(MAX_TIME_MILLIS)), row -> {
                    bytesRead += ((RawBsonDocument) row.bson()).getByteLength();
                    if (bytesRead > MAX_BYTES) {
                        throw new ConfigException("the sampled key values pass the limit of 256 MiB; lower --sample");
                    }
                    action.accept(row);
                });
    }

    private Future<Void> read(SampledDocuments sample, BsonDocument filter, int limit) {
        List<BsonDocument> values =
                sample.columns().stream().map(Sampler::valueOf).toList();
        BsonDocument fields =
                doc("_id", 0, "r", doc("$meta", "recordId"), "b", doc("$bsonSize", "$$ROOT"), "v", values);
        return each(
                Commands.aggregate(
                        namespace.collection(), doc("$match", filter), doc("$project", fields), doc("$limit", limit)),
                // A clustered collection's record id is no number. Its _id order is then all that is known of its age.
                row -> sample.rows()
                        .add(new SampledDocuments.Row(
                                row.numberOr(sample.rows().size(), "r"),
                                (int) row.number("b"),
                                List.copyOf(requireNonNull(row.value("v")).asArray()))));
    }

    private static BsonDocument valueOf(SampledDocuments.Column column) {
        String path = "$" + column.field();
        BsonDocument value =
                column.hashed() ? doc("$toHashedIndexKey", path) : doc("$ifNull", array(path, BsonNull.VALUE));
        return doc("$cond", array(doc("$isArray", array(path)), array(), value));
    }

    private static double sum(List<Reply> parts, String field) {
        return parts.stream().mapToDouble(part -> part.numberOr(0, field)).sum();
    }
}
