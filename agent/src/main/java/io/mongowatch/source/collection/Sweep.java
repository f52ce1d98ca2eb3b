package io.mongowatch.source.collection;

import static io.mongowatch.model.Unit.MIB;
import static io.mongowatch.mongo.Commands.array;
import static io.mongowatch.mongo.Commands.doc;
import static java.util.Objects.requireNonNull;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Coverage;
import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Source;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.source.BsonKey;
import io.mongowatch.source.Poll;
import io.mongowatch.source.Rotation;
import io.mongowatch.source.SourceContext;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/** Walks each collection in {@code _id} order, a page at a time, for large documents that nobody writes to. */
public final class Sweep implements Poll {
    private static final double REPORTED_BYTES = MIB;
    private static final double PAGE_BYTES = 16 * MIB;
    private static final double DOCUMENTS_PER_PAGE_AND_QUERY = 60;
    private static final int MAX_PAGE = 10_000;
    private static final int MAX_REPORTED_PER_PAGE = 20;
    private static final long REST_MILLIS = 6 * 3_600_000;

    private final SourceContext context;
    private final Map<Namespace, Pass> finished = new HashMap<>();
    private final Rotation rotation = new Rotation(Source.SWEEP);

    private record Pass(long atMillis, double sizeBytes) {}

    public Sweep(SourceContext context) {
        this.context = context;
    }

    @Override
    public Future<String> read() {
        Map<Namespace, CollectionStats> stats = context.inventory.stats();
        finished.keySet().retainAll(stats.keySet());

        if (!context.inventory.collections().isEmpty()) {
            context.bookmarks
                    .sweeps()
                    .keySet()
                    .retainAll(context.inventory.collections().keySet());
        }
        List<CollectionStats> wanted =
                stats.values().stream().filter(this::worthSweeping).toList();
        context.emit(new Coverage(
                "sweep",
                (int) wanted.stream()
                        .filter(each -> finished.containsKey(each.namespace()))
                        .count(),
                wanted.size()));
        rotation.retain(wanted.stream().map(CollectionStats::namespace).collect(Collectors.toSet()));
        // Among collections that have waited equally, large averages are the likeliest to hide a large document.
        return wanted.stream()
                .filter(this::isDue)
                .min(Comparator.comparing((CollectionStats each) -> rotation.triedMillis(each.namespace()))
                        .thenComparing(each -> -each.averageDocumentBytes()))
                .map(due -> rotation.note(due.namespace(), context.now(), page(due)))
                .orElse(Future.succeededFuture())
                .compose(done -> rotation.verdict());
    }

    private boolean worthSweeping(CollectionStats stats) {
        Namespace namespace = stats.namespace();
        return stats.sum(CollectionStats.Part::sizeBytes) >= REPORTED_BYTES
                && !stats.capped()
                && !namespace.collection().endsWith(".chunks")
                && context.inventory.collections().get(namespace) == Catalog.Type.COLLECTION
                && context.mayRead(namespace)
                && context.tuning().enabled("large_document", namespace);
    }

    private boolean isDue(CollectionStats stats) {
        Pass last = finished.get(stats.namespace());
        return last == null
                || context.now() - last.atMillis() > REST_MILLIS
                || stats.sum(CollectionStats.Part::sizeBytes) > 2 * last.sizeBytes();
    }

    private Future<?> page(CollectionStats stats) {
        Namespace namespace = stats.namespace();

        int limit = (int) Math.max(
                2,
                Math.min(
                        Math.min(MAX_PAGE, context.tuning().queriesPerSecond() * DOCUMENTS_PER_PAGE_AND_QUERY),
                        PAGE_BYTES / stats.averageDocumentBytes()));
        Key after = context.bookmarks.sweeps().get(namespace);
        // A plain $gt stops at the end of the last key's BSON type; $expr crosses types and still seeks.
        BsonDocument filter = after == null
                ? doc()
                : doc(
                        "$expr",
                        doc(
                                "$gt",
                                array(
                                        "$_id",
                                        doc(
                                                "$literal",
                                                requireNonNull(
                                                        BsonKey.document(after).get("_id"))))));
        ShardedCollection sharded = context.inventory.sharded().get(namespace);
        List<String> keyFields = Stream.concat(
                        sharded == null ? Stream.empty() : sharded.keyFields().stream(), Stream.of("_id"))
                .distinct()
                .toList();
        BsonDocument size = doc("$bsonSize", "$$ROOT");
        BsonDocument large = doc(
                "$cond",
                array(
                        doc("$gte", array(size, (long) REPORTED_BYTES)),
                        doc("size", size, "key", BsonKey.valuesOf(keyFields)),
                        "$$REMOVE"));
        return context.broadcast(
                        context.router(),
                        namespace,
                        doc(
                                "find",
                                namespace.collection(),
                                "filter",
                                filter,
                                "sort",
                                doc("_id", 1),
                                "projection",
                                doc("large", large),
                                "limit",
                                limit,
                                "batchSize",
                                limit))
                .onSuccess(rows -> {
                    rows.stream()
                            .filter(row -> row.has("large"))
                            .sorted(Comparator.comparingDouble(row -> -row.number("large", "size")))
                            .limit(MAX_REPORTED_PER_PAGE)
                            .forEach(row -> context.emit(new Answer.DocumentSize(
                                    context.now(),
                                    namespace,
                                    withoutNulls(BsonKey.fromValues(keyFields, row.value("large", "key"))),
                                    row.number("large", "size"),
                                    Map.of())));
                    if (rows.size() < limit) {
                        context.bookmarks.sweeps().remove(namespace);
                        finished.put(namespace, new Pass(context.now(), stats.sum(CollectionStats.Part::sizeBytes)));
                    } else {
                        context.bookmarks
                                .sweeps()
                                .put(
                                        namespace,
                                        BsonKey.of(rows.get(limit - 1).bson()).project(List.of("_id")));
                    }
                });
    }

    /** The stream leaves a missing shard-key field out of a key, and the two must agree. */
    private static Key withoutNulls(Key key) {
        BsonDocument fields = BsonKey.document(key);
        fields.entrySet()
                .removeIf(field -> field.getValue().isNull() && !field.getKey().equals("_id"));
        return BsonKey.of(fields);
    }
}
