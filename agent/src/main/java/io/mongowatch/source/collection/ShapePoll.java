package io.mongowatch.source.collection;

import static io.mongowatch.mongo.Commands.array;
import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.Coverage;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Source;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.ShapeSample;
import io.mongowatch.mongo.Reply;
import io.mongowatch.source.Poll;
import io.mongowatch.source.Rotation;
import io.mongowatch.source.SourceContext;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.bson.BsonDocument;

/** Samples one collection at a time for field types, schema versions and breaches of its validator. */
public final class ShapePoll implements Poll {
    private static final int WANTED = 1000;
    private static final int MIN_DOCUMENTS = 100;
    private static final long CHANGED_REST_MILLIS = 45_000;
    private static final long IDLE_REST_MILLIS = 3_600_000;
    private static final List<String> VERSION_FIELDS = List.of("schema_version", "schemaVersion");
    /** Anything else under that name could be user data. */
    private static final Pattern VERSION = Pattern.compile("v?\\d{1,4}(\\.\\d{1,4}){0,2}");
    /** Top-level fields, and those of small embedded documents; a large one is a map. */
    private static final BsonDocument SHAPE = BsonDocument.parse("""
      {$project: {_id: 0,
        version: {$convert: {input: {$ifNull: ["$schema_version", "$schemaVersion", "none"]}, to: "string", onError: "other"}},
        fields: {$reduce: {input: {$slice: [{$objectToArray: "$$ROOT"}, 100]}, initialValue: [], in: {$concatArrays: [
          "$$value", [{k: "$$this.k", t: {$type: "$$this.v"}}],
          {$let: {vars: {inner: {$cond: [{$eq: [{$type: "$$this.v"}, "object"]}, {$objectToArray: "$$this.v"}, []]}},
            in: {$map: {input: {$cond: [{$lte: [{$size: "$$inner"}, 20]}, "$$inner", []]}, as: "f",
              in: {k: {$concat: ["$$this.k", ".", "$$f.k"]}, t: {$type: "$$f.v"}}}}}}]}}}}}""");

    private static final BsonDocument TALLY = BsonDocument.parse("""
      {$facet: {
        size: [{$count: "n"}],
        versions: [{$sortByCount: {$substrCP: ["$version", 0, 20]}}, {$limit: 10}],
        types: [{$unwind: "$fields"}, {$group: {_id: "$fields", count: {$sum: 1}}}, {$sort: {count: -1}}, {$limit: 300}]}}""");

    private final SourceContext context;
    private final Map<Namespace, Double> sampledActivity = new HashMap<>();
    private final Rotation rotation = new Rotation(Source.SAMPLES);

    public ShapePoll(SourceContext context) {
        this.context = context;
    }

    @Override
    public Future<String> read() {
        List<CollectionStats> wanted = context.inventory.stats().values().stream()
                .filter(this::worthSampling)
                .toList();
        Set<Namespace> names = wanted.stream().map(CollectionStats::namespace).collect(Collectors.toSet());
        sampledActivity.keySet().retainAll(names);
        rotation.retain(names);
        context.emit(new Coverage(
                "sample", (int) names.stream().filter(rotation::wasRead).count(), names.size()));
        return wanted.stream()
                .filter(this::isDue)
                .min(Comparator.comparingLong(each -> rotation.triedMillis(each.namespace())))
                .map(due -> rotation.note(due.namespace(), context.now(), sample(due)))
                .orElse(Future.succeededFuture())
                .compose(done -> rotation.verdict());
    }

    private boolean worthSampling(CollectionStats stats) {
        Namespace namespace = stats.namespace();
        return stats.sum(CollectionStats.Part::documents) >= MIN_DOCUMENTS
                && context.inventory.collections().get(namespace) == Catalog.Type.COLLECTION
                && context.mayRead(namespace)
                && (context.tuning().enabled("schema_drift", namespace)
                        || context.tuning().enabled("validator_violations", namespace));
    }

    private boolean isDue(CollectionStats stats) {
        Namespace namespace = stats.namespace();
        boolean unchanged =
                rotation.wasRead(namespace) && sampledActivity.getOrDefault(namespace, Double.NaN) == activity(stats);
        return context.now() - rotation.triedMillis(namespace) > (unchanged ? IDLE_REST_MILLIS : CHANGED_REST_MILLIS);
    }

    /** Changes with any write, and with a command such as {@code collMod}. */
    private static double activity(CollectionStats stats) {
        return stats.sum(part -> part.work().writes() + part.work().commandSeconds() + part.sizeBytes());
    }

    private Future<String> sample(CollectionStats stats) {
        Namespace namespace = stats.namespace();
        sampledActivity.put(namespace, activity(stats));
        return context.broadcast(context.router(), namespace, CheapSample.aggregate(stats, WANTED, SHAPE, TALLY))
                .compose(shape -> context.router()
                        .first(
                                namespace.database(),
                                doc("listCollections", 1, "filter", doc("name", namespace.collection())))
                        .otherwise(Reply.EMPTY)
                        .compose(entry -> {
                            Reply options = entry.child("options");
                            return violations(stats, options).map(violations -> {
                                context.emit(parse(namespace, shape.get(0), options, violations));
                                return "";
                            });
                        }));
    }

    private Future<Double> violations(CollectionStats stats, Reply options) {
        BsonDocument validator = options.child("validator").bson();
        if (validator.isEmpty() || options.text("validationLevel").equals("off")) {
            return Future.succeededFuture(Double.NaN);
        }
        // With the $match first, the server would scan the whole collection.
        return context.broadcast(
                        context.router(),
                        stats.namespace(),
                        CheapSample.aggregate(
                                stats, WANTED, doc("$match", doc("$nor", array(validator))), doc("$count", "n")))
                .map(rows -> rows.isEmpty() ? 0 : rows.get(0).number("n"));
    }

    private ShapeSample parse(Namespace namespace, Reply shape, Reply options, double violations) {
        Map<String, Map<String, Integer>> types = new TreeMap<>();
        shape.children("types")
                .forEach(row -> types.computeIfAbsent(row.text("_id", "k"), unused -> new TreeMap<>())
                        .put(row.text("_id", "t").intern(), (int) row.number("count")));
        Map<String, Integer> versions = new TreeMap<>();
        for (Reply row : shape.children("versions")) {
            String version = row.text("_id");
            versions.merge(
                    version.equals("none") || VERSION.matcher(version).matches() ? version : "other",
                    (int) row.number("count"),
                    Integer::sum);
        }
        return new ShapeSample(
                context.now(),
                namespace,
                (int) shape.children("size").stream()
                        .mapToDouble(row -> row.number("n"))
                        .sum(),
                types,
                VERSION_FIELDS.stream().filter(types::containsKey).findFirst().orElse(""),
                versions,
                violations,
                options.has("validationAction") ? options.text("validationAction") : "error",
                options.has("validationLevel") ? options.text("validationLevel") : "strict");
    }
}
