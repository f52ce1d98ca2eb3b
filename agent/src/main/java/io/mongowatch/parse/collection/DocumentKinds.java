package io.mongowatch.parse.collection;

import static io.mongowatch.parse.Bson.array;
import static io.mongowatch.parse.Bson.doc;

import io.mongowatch.parse.Reply;
import java.util.Comparator;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonDocument;

/**
 * Finds fields whose type goes with the kind of document, as where one collection holds several classes. The documents
 * of each type then have a field that none of the others has. A writer's slip leaves the rest of a document as it was.
 */
public final class DocumentKinds {
    private static final int MAX_PATHS = 5;
    private static final int MIN_DOCUMENTS = 3;
    private static final double MAX_CHANCE = 0.01;
    private static final List<String> NUMBERS = List.of("int", "long", "double", "decimal");
    private static final List<String> NOTHING = List.of("null", "undefined");

    /** From documents that have the field {@code at}, a row for each path {@code _id} with the types that it meets. */
    private static final BsonArray TYPES_BY_PATH = BsonArray.parse("""
            [{$match: {"at.t": {$exists: true, $nin: ["null", "undefined"]}}},
             {$project: {k: "$fields.k",
               t: {$cond: [{$in: ["$at.t", ["int", "long", "double", "decimal"]]}, "number", "$at.t"]}}},
             {$unwind: "$k"},
             {$group: {_id: {k: "$k", t: "$t"}, n: {$sum: 1}}},
             {$group: {_id: "$_id.k", types: {$push: {t: "$_id.t", n: "$n"}}}}]""");

    private static final BsonArray OWN_BY_TYPE = BsonArray.parse("""
            [{$unwind: "$types"},
             {$group: {_id: "$types.t", documents: {$max: "$types.n"},
               own: {$max: {$cond: ["$own", "$types.n", 0]}}}}]""");

    private final List<String> paths;

    /** Takes how many documents hold each type at each path, and picks the paths with the most of an unusual type. */
    public DocumentKinds(Map<String, Map<String, Integer>> types) {
        paths = types.entrySet().stream()
                .filter(path -> unusual(path.getValue()) >= MIN_DOCUMENTS)
                .sorted(Comparator.comparingInt(path -> -unusual(path.getValue())))
                .limit(MAX_PATHS)
                .map(Map.Entry::getKey)
                .toList();
    }

    private static int unusual(Map<String, Integer> types) {
        IntSummaryStatistics counts = types.entrySet().stream()
                .filter(type -> !NOTHING.contains(type.getKey()))
                .collect(Collectors.toMap(
                        type -> NUMBERS.contains(type.getKey()) ? "number" : type.getKey(),
                        Map.Entry::getValue,
                        Integer::sum))
                .values()
                .stream()
                .mapToInt(Integer::intValue)
                .summaryStatistics();
        return counts.getCount() == 0 ? 0 : (int) counts.getSum() - counts.getMax();
    }

    public boolean hasNothingToAsk() {
        return paths.isEmpty();
    }

    /** The stages that follow a sample. */
    public List<BsonDocument> stages() {
        BsonDocument facets = new BsonDocument();
        for (int i = 0; i < paths.size(); i++) {
            facets.append("path" + i, byType(paths.get(i)));
        }
        return List.of(SchemaParser.SHAPE, doc("$facet", facets));
    }

    /** Gives a row for each type at the path: its {@code documents}, and how many have its commonest own field. */
    private static BsonArray byType(String path) {
        BsonDocument isAtPath = doc("$eq", array("$$this.k", doc("$literal", path)));
        BsonDocument at = doc("$first", doc("$filter", doc("input", "$fields", "cond", isAtPath)));
        BsonDocument beneath = doc("$eq", array(doc("$indexOfCP", array("$_id", doc("$literal", path + "."))), 0));
        BsonDocument own =
                doc("$and", array(doc("$eq", array(doc("$size", "$types"), 1)), doc("$not", array(beneath))));
        BsonArray stages = new BsonArray();
        stages.add(doc("$set", doc("at", at)));
        stages.addAll(TYPES_BY_PATH);
        stages.add(doc("$set", doc("own", own)));
        stages.addAll(OWN_BY_TYPE);
        return stages;
    }

    /** The paths at which every type has a field of its own. */
    public Set<String> read(Reply facets) {
        return IntStream.range(0, paths.size())
                .filter(i -> isByKind(facets.children("path" + i)))
                .mapToObj(paths::get)
                .collect(Collectors.toSet());
    }

    /** An optional field can be missing from a few odd documents by chance. */
    private static boolean isByKind(List<Reply> types) {
        double all =
                types.stream().mapToDouble(type -> type.number("documents")).sum();
        return types.size() > 1
                && types.stream().allMatch(type -> {
                    double documents = type.number("documents");
                    double own = type.number("own");
                    return own >= Math.min(MIN_DOCUMENTS, documents)
                            && Math.pow(1 - own / documents, all - documents) < MAX_CHANCE;
                });
    }
}
