package io.mongowatch.source.collection;

import static io.mongowatch.model.Unit.MIB;
import static io.mongowatch.mongo.Commands.array;
import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.DocumentId;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.ChangingField;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.Reply;
import io.mongowatch.source.BackgroundBudget;
import io.mongowatch.source.SourceContext;
import io.vertx.core.Future;
import java.util.List;
import java.util.stream.Collectors;
import org.bson.BsonDocument;

/**
 * Finds the field whose change of type closes a time series' buckets. Types are compared within each series, since two
 * series never share a bucket. Only a path and the names of types come back.
 */
final class ChangingFieldSearch {
    private static final int MAX_MEASUREMENTS = 500;
    private static final double MAX_BYTES = 4 * MIB;

    private static final BsonDocument TOP_LEVEL = BsonDocument.parse("""
            {$project: {series: 1, names: {$size: "$fields"}, path: [], field: {$slice: ["$fields", 200]}}}""");
    private static final BsonDocument EACH = doc("$unwind", "$field");

    /** Replaces an object with its members. It stays itself too, without a name, since it may be null elsewhere. */
    private static final BsonDocument DEEPER = BsonDocument.parse("""
            {$set: {path: {$concatArrays: ["$path", {$cond: ["$field.k", ["$field.k"], []]}]},
              field: {$cond: [{$and: ["$field.k", {$eq: [{$type: "$field.v"}, "object"]}]},
                {$concatArrays: [[{v: {}}], {$slice: [{$objectToArray: "$field.v"}, 20]}]},
                [{v: "$field.v"}]]}}}""");

    private static final BsonDocument BY_SERIES = BsonDocument.parse("""
            {$group: {
              _id: {series: "$series", path: {$concatArrays: ["$path", {$cond: ["$field.k", ["$field.k"], []]}]}},
              types: {$addToSet: {$cond: [{$isNumber: "$field.v"}, "number", {$type: "$field.v"}]}},
              names: {$max: "$names"}}}""");
    private static final BsonDocument BY_PATH = BsonDocument.parse("""
            {$group: {_id: "$_id.path", series: {$sum: 1}, types: {$first: "$types"}, names: {$max: "$names"}}}""");
    private static final BsonDocument SHORTENED = BsonDocument.parse("""
            {$project: {_id: 0, types: 1, names: 1,
              path: {$map: {input: "$_id", in: {$substrCP: ["$$this", 0, 201]}}}}}""");

    private ChangingFieldSearch() {}

    static Future<ChangingField> answer(SourceContext context, ChangingField.Find probe) {
        Namespace namespace = probe.subject();
        double bucketBytes = context.inventory
                .last(CollectionStats.class, namespace)
                .map(CollectionStats::averageDocumentBytes)
                .orElse(0.0);
        int limit = (int) Math.max(2, Math.min(MAX_MEASUREMENTS, MAX_BYTES / Math.max(1, bucketBytes)));
        return context.ifProbesMayRead(namespace)
                .compose(allowed -> context.router()
                        .first(
                                namespace.database(),
                                doc("listCollections", 1, "filter", doc("name", namespace.collection()))))
                .map(entry -> command(namespace, entry.text("options", "timeseries", "metaField"), limit))
                .compose(command -> context.readInBulk(
                        BackgroundBudget.Reader.PROBES, namespace, command, rows -> limit * bucketBytes))
                .map(rows -> parse(namespace, Reply.first(rows)));
    }

    /** Buckets are stored in the order of their times, so a backward scan reads only the newest. */
    private static BsonDocument command(Namespace namespace, String metaField, int limit) {
        BsonDocument fields = doc("fields", doc("$objectToArray", "$$ROOT"));
        if (!metaField.isEmpty()) {
            fields.append("series", doc("$getField", doc("$literal", metaField)));
        }
        return Commands.aggregate(
                        namespace.collection(),
                        doc("$limit", limit),
                        doc("$replaceWith", fields),
                        TOP_LEVEL,
                        EACH,
                        DEEPER,
                        EACH,
                        DEEPER,
                        EACH,
                        BY_SERIES,
                        doc("$match", doc("$expr", doc("$gt", array(doc("$size", "$types"), 1)))),
                        BY_PATH,
                        doc("$sort", doc("series", -1, "_id", 1)),
                        doc("$limit", 1),
                        SHORTENED)
                .append("hint", doc("$natural", -1));
    }

    private static ChangingField parse(Namespace namespace, Reply row) {
        String prefix = row.numberOr(0, "names") > TopLevelKeys.MAX_FIELD_NAMES ? DocumentId.ROOT + "." : "";
        String path = row.texts("path").stream().map(FieldPaths::segment).collect(Collectors.joining(".", prefix, ""));
        List<String> types = row.texts("types").stream().sorted().toList();
        return new ChangingField(namespace, FieldPaths.shortened(path), types);
    }
}
