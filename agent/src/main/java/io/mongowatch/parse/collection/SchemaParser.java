package io.mongowatch.parse.collection;

import static io.mongowatch.parse.Bson.array;
import static io.mongowatch.parse.Bson.doc;

import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.ShapeSample;
import io.mongowatch.model.collection.ValidatorSample;
import io.mongowatch.parse.Reply;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.bson.BsonDocument;

/** Has the server tally the field types and schema versions of a sample, and the breaches of a validator. */
public final class SchemaParser {
    private static final List<String> VERSION_FIELDS = List.of("schema_version", "schemaVersion");
    /** Anything else under that name could be user data. */
    private static final Pattern VERSION = Pattern.compile("v?\\d{1,4}(\\.\\d{1,4}){0,2}");
    /** Top-level fields, and those of small embedded documents; a large one is a map. Long names are shortened. */
    static final BsonDocument SHAPE = BsonDocument.parse("""
            {$project: {_id: 0,
              version: {$convert: {input: {$ifNull: ["$schema_version", "$schemaVersion", "none"]},
                to: "string", onError: "other"}},
              fields: {$reduce: {input: {$slice: [{$objectToArray: "$$ROOT"}, 100]}, initialValue: [],
                in: {$concatArrays: ["$$value", [{k: {$substrCP: [%1$s, 0, 200]}, t: {$type: "$$this.v"}}],
                  {$let: {
                    vars: {inner: {$cond: [{$eq: [{$type: "$$this.v"}, "object"]}, {$objectToArray: "$$this.v"}, []]}},
                    in: {$map: {input: {$cond: [{$lte: [{$size: "$$inner"}, 20]}, "$$inner", []]}, as: "f",
                      in: {k: {$substrCP: [{$concat: [%1$s, ".", %2$s]}, 0, 200]}, t: {$type: "$$f.v"}}}}}}]}}}}}
            """.formatted(segment("$$this.k"), segment("$$f.k")));

    /** Paths of mixed types come first, so that the limit cuts only those that show nothing. */
    private static final BsonDocument TALLY = BsonDocument.parse("""
      {$facet: {
        size: [{$count: "n"}],
        versions: [{$sortByCount: {$substrCP: ["$version", 0, 20]}}, {$limit: 10}],
        types: [{$unwind: "$fields"}, {$group: {_id: "$fields", count: {$sum: 1}}},
          {$group: {_id: "$_id.k", total: {$sum: "$count"}, rows: {$push: "$$ROOT"}}},
          {$set: {mixed: {$gt: [{$size: "$rows"}, 1]}, nested: {$gte: [{$indexOfCP: ["$_id", "."]}, 0]}}},
          {$sort: {mixed: -1, nested: 1, total: -1, _id: 1}}, {$unwind: "$rows"}, {$replaceWith: "$rows"},
          {$limit: 300}],
        byVersion: [{$match: {version: {$ne: "none"}}}, {$unwind: "$fields"},
          {$group: {_id: {k: "$fields.k", t: "$fields.t", v: {$substrCP: ["$version", 0, 20]}}, count: {$sum: 1}}},
          {$group: {_id: "$_id.k", rows: {$push: {v: "$_id.v", t: "$_id.t", count: "$count"}}}},
          {$match: {"rows.40": {$exists: false}}}, {$set: {types: {$size: {$setUnion: "$rows.t"}}}},
          {$sort: {types: -1, _id: 1}}, {$limit: 300}]}}""");

    /** The stages that follow a sample, for {@link #parse}. */
    public static final List<BsonDocument> STAGES = List.of(SHAPE, TALLY);

    private SchemaParser() {}

    /** A dot inside one name would split it, and its first part could then pass for a field's name. */
    private static String segment(String name) {
        return "{$replaceAll: {input: '" + name + "', find: '.', replacement: '" + FieldPaths.segment(".") + "'}}";
    }

    public static ShapeSample parse(long now, Namespace namespace, Reply shape) {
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
                now,
                namespace,
                (int) Reply.first(shape.children("size")).numberOr(0, "n"),
                types,
                VERSION_FIELDS.stream().filter(types::containsKey).findFirst().orElse(""),
                versions,
                Set.of(),
                byVersion(shape.children("byVersion"), types));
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

    /** The stages that follow a sample and count its breaches. Empty if the collection has no validator in force. */
    public static Optional<List<BsonDocument>> breachStages(Reply options) {
        BsonDocument validator = options.child("validator").bson();
        return validator.isEmpty() || options.text("validationLevel").equals("off")
                ? Optional.empty()
                : Optional.of(List.of(doc("$match", doc("$nor", array(validator))), doc("$count", "n")));
    }

    public static ValidatorSample.Result breaches(Reply options, int sampleSize, Reply count) {
        return new ValidatorSample.Result(
                sampleSize,
                (int) count.numberOr(0, "n"),
                options.has("validationAction") ? options.text("validationAction") : "error",
                options.has("validationLevel") ? options.text("validationLevel") : "strict");
    }
}
