package io.mongowatch.source.collection;

import static io.mongowatch.mongo.Commands.array;
import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.Coverage;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.ShapeSample;
import io.mongowatch.model.collection.ValidatorSample;
import io.mongowatch.parse.Reply;
import io.mongowatch.schedule.BackgroundBudget;
import io.mongowatch.source.Backlog;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.Rotation;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.SourceSpec;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.bson.BsonDocument;

/** Samples one collection at a time for field types, schema versions and breaches of its validator. */
public final class ShapePoll implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("samples")
            .offers(ShapeSample.class)
            .offers(ValidatorSample.class)
            .needs(Grant.Resource.DATABASES, "find", "listCollections")
            .polled(ofSeconds(2), ShapePoll::new);

    private static final int WANTED = 1000;

    private static final List<String> VERSION_FIELDS = List.of("schema_version", "schemaVersion");
    /** Anything else under that name could be user data. */
    private static final Pattern VERSION = Pattern.compile("v?\\d{1,4}(\\.\\d{1,4}){0,2}");
    /** Top-level fields, and those of small embedded documents; a large one is a map. Long names are shortened. */
    private static final BsonDocument SHAPE = BsonDocument.parse("""
      {$project: {_id: 0,
        version: {$convert: {input: {$ifNull: ["$schema_version", "$schemaVersion", "none"]}, to: "string", onError: "other"}},
        fields: {$reduce: {input: {$slice: [{$objectToArray: "$$ROOT"}, 100]}, initialValue: [], in: {$concatArrays: [
          "$$value", [{k: {$substrCP: [%1$s, 0, 200]}, t: {$type: "$$this.v"}}],
          {$let: {vars: {inner: {$cond: [{$eq: [{$type: "$$this.v"}, "object"]}, {$objectToArray: "$$this.v"}, []]}},
            in: {$map: {input: {$cond: [{$lte: [{$size: "$$inner"}, 20]}, "$$inner", []]}, as: "f",
              in: {k: {$substrCP: [{$concat: [%1$s, ".", %2$s]}, 0, 200]}, t: {$type: "$$f.v"}}}}}}]}}}}}""".formatted(segment("$$this.k"), segment("$$f.k")));

    /** Paths of mixed types come first, so that the limit cuts only those that show nothing. */
    private static final BsonDocument TALLY = BsonDocument.parse("""
      {$facet: {
        size: [{$count: "n"}],
        versions: [{$sortByCount: {$substrCP: ["$version", 0, 20]}}, {$limit: 10}],
        types: [{$unwind: "$fields"}, {$group: {_id: "$fields", count: {$sum: 1}}},
          {$group: {_id: "$_id.k", total: {$sum: "$count"}, rows: {$push: "$$ROOT"}}},
          {$set: {mixed: {$gt: [{$size: "$rows"}, 1]}, nested: {$gte: [{$indexOfCP: ["$_id", "."]}, 0]}}},
          {$sort: {mixed: -1, nested: 1, total: -1, _id: 1}}, {$unwind: "$rows"}, {$replaceWith: "$rows"}, {$limit: 300}],
        byVersion: [{$match: {version: {$ne: "none"}}}, {$unwind: "$fields"},
          {$group: {_id: {k: "$fields.k", t: "$fields.t", v: {$substrCP: ["$version", 0, 20]}}, count: {$sum: 1}}},
          {$group: {_id: "$_id.k", rows: {$push: {v: "$_id.v", t: "$_id.t", count: "$count"}}}},
          {$match: {"rows.40": {$exists: false}}}, {$set: {types: {$size: {$setUnion: "$rows.t"}}}},
          {$sort: {types: -1, _id: 1}}, {$limit: 300}]}}""");

    private final SourceContext context;
    private final SamplePace pace = new SamplePace();
    private final Rotation rotation;
    private List<Tuning.Rule> sampledUnder = List.of();

    /** A dot inside one name would split it, and its first part could then pass for a field's name. */
    private static String segment(String name) {
        return "{$replaceAll: {input: '" + name + "', find: '.', replacement: '" + FieldPaths.segment(".") + "'}}";
    }

    ShapePoll(SourceContext context) {
        this.context = context;
        rotation = new Rotation(context, SPEC, List.of(ShapeSample.class, ValidatorSample.class));
    }

    @Override
    public Future<String> read() {
        // A detector that has just been turned on has not heard the earlier samples.
        List<Tuning.Rule> rules = context.tuning().rulesOf("schema_drift");
        if (!rules.equals(sampledUnder)) {
            sampledUnder = rules;
            rotation.retain(Set.of());
        }
        List<CollectionStats> wanted = wanted();
        List<CollectionStats> readable = rotation.retainReadable(wanted);
        Set<Namespace> names = readable.stream().map(CollectionStats::namespace).collect(Collectors.toSet());
        pace.retain(names);
        context.emit(new Coverage(
                "sample", (int) names.stream().filter(rotation::wasRead).count(), wanted.size()));
        List<CollectionStats> due = readable.stream()
                .filter(this::isDue)
                .sorted(Comparator.comparingLong(each -> rotation.triedMillis(each.namespace())))
                .limit(context.examination.perRound(1))
                .toList();
        // The budget may run out within a round.
        return SourceContext.inTurn(
                        due,
                        stats -> isDue(stats)
                                ? rotation.note(stats.namespace(), sample(stats))
                                : Future.succeededFuture())
                .compose(done -> rotation.verdict());
    }

    private List<CollectionStats> wanted() {
        return context.inventory
                .all(CollectionStats.class)
                .filter(this::worthSampling)
                .toList();
    }

    @Override
    public Optional<Backlog> backlog() {
        return Optional.of(Backlog.of(wanted(), stats -> rotation.isSettled(stats.namespace())));
    }

    private boolean worthSampling(CollectionStats stats) {
        return ShapeSample.isTakenOf(stats)
                && (context.tuning().enabled("schema_drift", stats.namespace())
                        || context.tuning().enabled("validator_violations", stats.namespace()));
    }

    private boolean isDue(CollectionStats stats) {
        return context.now() - rotation.triedMillis(stats.namespace()) > pace.restMillis(stats)
                && context.background.allows(BackgroundBudget.Reader.SAMPLES, context.isCachedForBulk(stats));
    }

    private Future<List<Reply>> draw(CollectionStats stats, BsonDocument... stages) {
        return context.readInBulk(
                BackgroundBudget.Reader.SAMPLES,
                stats.namespace(),
                CheapSample.aggregate(stats, WANTED, stages),
                rows -> CheapSample.storedBytes(stats, WANTED));
    }

    private Future<Void> sample(CollectionStats stats) {
        Namespace namespace = stats.namespace();

        return draw(stats, SHAPE, TALLY)
                .onFailure(failure -> pace.forget(namespace))
                .compose(rows -> compareKinds(stats, parse(namespace, rows.get(0))))
                .compose(shape -> {
                    context.emit(shape);
                    return checkValidator(stats, shape.size())
                            .onSuccess(context::emit)
                            .onSuccess(validator -> pace.sampled(stats, shape, validator))
                            .onFailure(failure -> {
                                pace.forget(namespace);
                                context.emit(new ReadFailure(ValidatorSample.class, namespace, SPEC.reason(failure)));
                            })
                            .otherwiseEmpty()
                            .mapEmpty();
                });
    }

    private Future<ShapeSample> compareKinds(CollectionStats stats, ShapeSample shape) {
        DocumentKinds kinds = new DocumentKinds(shape.types());
        return kinds.hasNothingToAsk()
                ? Future.succeededFuture(shape)
                : draw(stats, SHAPE, kinds.stage()).map(rows -> shape.withTypedByKind(kinds.read(rows.get(0))));
    }

    private Future<ValidatorSample> checkValidator(CollectionStats stats, int sampleSize) {
        Namespace namespace = stats.namespace();
        return context.router()
                .first(namespace.database(), doc("listCollections", 1, "filter", doc("name", namespace.collection())))
                .compose(entry -> {
                    Reply options = entry.child("options");
                    BsonDocument validator = options.child("validator").bson();
                    String level = options.has("validationLevel") ? options.text("validationLevel") : "strict";
                    String action = options.has("validationAction") ? options.text("validationAction") : "error";
                    if (validator.isEmpty() || level.equals("off")) {
                        return Future.succeededFuture(new ValidatorSample(namespace, Optional.empty()));
                    }
                    // With the $match first, the server would scan the whole collection.
                    return draw(stats, doc("$match", doc("$nor", array(validator))), doc("$count", "n"))
                            .map(rows -> new ValidatorSample(
                                    namespace,
                                    Optional.of(new ValidatorSample.Result(
                                            sampleSize,
                                            rows.isEmpty()
                                                    ? 0
                                                    : (int) rows.get(0).number("n"),
                                            action,
                                            level))));
                });
    }

    private ShapeSample parse(Namespace namespace, Reply shape) {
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
                        VERSION_FIELDS.stream()
                                .filter(types::containsKey)
                                .findFirst()
                                .orElse(""),
                        versions)
                .withTypesByVersion(byVersion(shape.children("byVersion"), types));
    }

    /** The documents without a version are what is left of each type. */
    private static Map<String, List<Map<String, Integer>>> byVersion(
            List<Reply> paths, Map<String, Map<String, Integer>> types) {
        Map<String, List<Map<String, Integer>>> byPath = new HashMap<>();
        for (Reply path : paths) {
            Map<String, Integer> left = new HashMap<>(types.getOrDefault(path.text("_id"), Map.of()));
            if (left.size() > 1) {
                Map<String, Map<String, Integer>> groups = new HashMap<>(Map.of("none", left));
                for (Reply row : path.children("rows")) {
                    int count = (int) row.number("count");
                    groups.computeIfAbsent(row.text("v"), unused -> new HashMap<>())
                            .put(row.text("t"), count);
                    left.computeIfPresent(row.text("t"), (type, all) -> all > count ? all - count : null);
                }
                byPath.put(path.text("_id"), List.copyOf(groups.values()));
            }
        }
        return byPath;
    }
}
