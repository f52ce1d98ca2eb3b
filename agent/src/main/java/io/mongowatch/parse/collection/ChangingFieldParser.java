package io.mongowatch.parse.collection;

import static io.mongowatch.parse.Bson.array;
import static io.mongowatch.parse.Bson.doc;

import io.mongowatch.model.DocumentId;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.ChangingField;
import io.mongowatch.parse.Reply;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.bson.BsonDocument;

/**
 * Finds the field whose change of type closes a time series' buckets. Types are compared within each series, since two
 * series never share a bucket. Where there are so many that none is seen twice, the field must be the only one with
 * several types at all. Only paths and the names of types come back.
 */
public final class ChangingFieldParser {
    private static final int LEVELS = 5;

    private static final BsonDocument TOP_LEVEL = BsonDocument.parse("""
            {$project: {series: 1, names: {$size: "$fields"}, path: [], field: {$slice: ["$fields", 200]}}}""");
    private static final BsonDocument EACH = doc("$unwind", "$field");

    /** Adds the members of an object or array. It stays too, without a name, since it may be null elsewhere. */
    private static final BsonDocument DEEPER = BsonDocument.parse("""
            {$set: {path: {$concatArrays: ["$path", {$cond: ["$field.k", ["$field.k"], []]}]},
              field: {$switch: {default: [{v: "$field.v"}], branches: [
                {case: {$and: ["$field.k", {$eq: [{$type: "$field.v"}, "object"]}]},
                 then: {$concatArrays: [[{v: {$literal: {}}}], {$slice: [{$objectToArray: "$field.v"}, 50]}]}},
                {case: {$and: ["$field.k", {$isArray: "$field.v"}]},
                 then: {$concatArrays: [[{v: []}], {$map: {input: {$range: [0, {$min: [10, {$size: "$field.v"}]}]},
                   in: {k: {$toString: "$$this"}, v: {$arrayElemAt: ["$field.v", "$$this"]}}}}]}}]}}}}""");

    private static final BsonDocument BY_SERIES = BsonDocument.parse("""
            {$group: {
              _id: {series: "$series", path: {$concatArrays: ["$path", {$cond: ["$field.k", ["$field.k"], []]}]}},
              types: {$addToSet: {$cond: [{$isNumber: "$field.v"}, "number", {$type: "$field.v"}]}},
              names: {$max: "$names"}}}""");
    private static final BsonDocument BY_PATH = BsonDocument.parse("""
            {$group: {_id: "$_id.path", types: {$addToSet: "$types"}, names: {$max: "$names"},
              changing: {$sum: {$cond: [{$gt: [{$size: "$types"}, 1]}, 1, 0]}}}}""");
    private static final BsonDocument SHORTENED = BsonDocument.parse("""
            {$project: {_id: 0, changing: 1, names: 1,
              types: {$reduce: {input: "$types", initialValue: [], in: {$setUnion: ["$$value", "$$this"]}}},
              path: {$map: {input: "$_id", in: {$substrCP: ["$$this", 0, 201]}}}}}""");

    private ChangingFieldParser() {}

    /** The stages that compare the first measurements that a scan meets. */
    public static List<BsonDocument> stages(Reply options, int limit) {
        BsonDocument meta = doc("$literal", options.text("timeseries", "metaField"));
        BsonDocument fields = doc(
                "$filter", doc("input", doc("$objectToArray", "$$ROOT"), "cond", doc("$ne", array("$$this.k", meta))));
        List<BsonDocument> stages = new ArrayList<>(List.of(
                doc("$limit", limit),
                doc("$replaceWith", doc("fields", fields, "series", doc("$getField", meta))),
                TOP_LEVEL,
                EACH));
        for (int level = 1; level < LEVELS; level++) {
            stages.addAll(List.of(DEEPER, EACH));
        }
        stages.addAll(List.of(
                BY_SERIES,
                BY_PATH,
                SHORTENED,
                doc("$match", doc("types.1", doc("$exists", true))),
                doc("$sort", doc("changing", -1, "path", 1)),
                doc("$limit", 2)));
        return stages;
    }

    public static ChangingField parse(Namespace namespace, List<Reply> rows) {
        if (rows.isEmpty() || (rows.size() > 1 && rows.get(0).number("changing") == 0)) {
            return new ChangingField(namespace, "", List.of());
        }
        Reply row = rows.get(0);
        String prefix = row.number("names") > TopLevelKeys.MAX_FIELD_NAMES ? DocumentId.ROOT + "." : "";
        String path = row.texts("path").stream().map(FieldPaths::segment).collect(Collectors.joining(".", prefix, ""));
        List<String> types = row.texts("types").stream().sorted().toList();
        return new ChangingField(namespace, FieldPaths.shortened(path), types);
    }
}
