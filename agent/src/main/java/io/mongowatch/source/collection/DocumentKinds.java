package io.mongowatch.source.collection;

import static io.mongowatch.mongo.Commands.array;
import static io.mongowatch.mongo.Commands.doc;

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
 * Finds fields whose type goes with the kind of document, as where one collection holds several classes. The documents of
 * each type then have a field that none of the others has. A writer's slip leaves the rest of the document as it was.
 */
final class DocumentKinds {
    private static final int MAX_PATHS = 5;
    private static final int MIN_DOCUMENTS = 3;
    private static final double MAX_CHANCE = 0.01;
    private static final List<String> NUMBERS = List.of("int", "long", "double", "decimal");
    private static final List<String> NOTHING = List.of("null", "undefined");

    private final List<String> paths;

    /** Takes how many documents hold each type at each path, and picks the paths with the most of an unusual type. */
    DocumentKinds(Map<String, Map<String, Integer>> types) {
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

    boolean hasNothingToAsk() {
        return paths.isEmpty();
    }

    /** A stage for documents that list their {@code fields}, each as a path {@code k} and a type {@code t}. */
    BsonDocument stage() {
        BsonDocument facets = new BsonDocument();
        for (int i = 0; i < paths.size(); i++) {
            facets.append("path" + i, byType(paths.get(i)));
        }
        return doc("$facet", facets);
    }

    /** Gives a row for each type at the path: its {@code documents}, and how many have its commonest {@code own} field. */
    private static BsonArray byType(String path) {
        BsonDocument literal = doc("$literal", path);
        BsonDocument beneath = doc("$eq", array(doc("$indexOfCP", array("$_id", doc("$literal", path + "."))), 0));
        BsonDocument own =
                doc("$and", array(doc("$eq", array(doc("$size", "$types"), 1)), doc("$not", array(beneath))));
        return array(
                doc(
                        "$set",
                        doc(
                                "at",
                                doc(
                                        "$first",
                                        doc(
                                                "$filter",
                                                doc(
                                                        "input",
                                                        "$fields",
                                                        "cond",
                                                        doc("$eq", array("$$this.k", literal))))))),
                doc("$match", doc("at.t", doc("$exists", true, "$nin", array(NOTHING.toArray())))),
                doc(
                        "$project",
                        doc(
                                "k",
                                "$fields.k",
                                "t",
                                doc(
                                        "$cond",
                                        array(
                                                doc("$in", array("$at.t", array(NUMBERS.toArray()))),
                                                "number",
                                                "$at.t")))),
                doc("$unwind", "$k"),
                doc("$group", doc("_id", doc("k", "$k", "t", "$t"), "n", doc("$sum", 1))),
                doc("$group", doc("_id", "$_id.k", "types", doc("$push", doc("t", "$_id.t", "n", "$n")))),
                doc("$set", doc("own", own)),
                doc("$unwind", "$types"),
                doc(
                        "$group",
                        doc(
                                "_id",
                                "$types.t",
                                "documents",
                                doc("$max", "$types.n"),
                                "own",
                                doc("$max", doc("$cond", array("$own", "$types.n", 0))))));
    }

    /** The paths at which every type has a field of its own. */
    Set<String> read(Reply facets) {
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
