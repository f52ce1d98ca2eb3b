package io.mongowatch.parse.collection;

import static io.mongowatch.parse.Bson.doc;
import static java.util.function.Function.identity;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import io.mongowatch.parse.Reply;
import java.util.List;
import java.util.Map;
import org.bson.BsonDocument;

/**
 * Tells whether a document is itself a map, so that its top-level names are user data although they look like those of
 * fields. The document shows it by having very many names, or its collection by having other names in each document.
 */
public final class TopLevelKeys {
    /** A document with more top-level names is taken for a map. */
    static final int MAX_FIELD_NAMES = 100;

    /** An expression for what {@link #inDocument} reads. */
    static final BsonDocument COUNTS = BsonDocument.parse("""
            {$let: {vars: {all: {$objectToArray: "$$ROOT"}}, in: {
              all: {$size: "$$all"},
              containers: {$size: {$filter: {input: "$$all",
                cond: {$in: [{$type: "$$this.v"}, ["array", "object"]]}}}},
              dotted: {$size: {$filter: {input: "$$all", cond: {$gte: [{$indexOfBytes: ["$$this.k", "."]}, 0]}}}},
              bytes: {$bsonSize: "$$ROOT"}}}}""");

    /** A document with more names is a map too, if nearly all of them hold arrays or objects. */
    private static final int MAX_CONTAINER_NAMES = 20;

    private static final BsonDocument CONTAINER_NAMES = BsonDocument.parse("""
            {$project: {_id: 0, names: {$map: {in: {$substrCP: ["$$this.k", 0, 64]}, input: {$slice: [
              {$filter: {input: {$objectToArray: "$$ROOT"}, cond: {$in: [{$type: "$$this.v"}, ["array", "object"]]}}},
              50]}}}}}""");

    /** Fewer may be the payloads of a few types of document. */
    public static final int MIN_RARE_NAMES = 8;

    private TopLevelKeys() {}

    /**
     * Whether the one document in a reply to {@link DocumentParser#fieldsStages} is a map. A path from the change
     * stream would split a name that has a dot, so one such name is enough.
     */
    public static boolean inDocument(Reply reply) {
        Reply counts = reply.child("names");
        double containers = counts.numberOr(0, "containers");
        return counts.numberOr(0, "all") > MAX_FIELD_NAMES
                || (containers > MAX_CONTAINER_NAMES && containers >= 0.9 * counts.number("all"))
                || counts.numberOr(0, "dotted") > 0;
    }

    /** Reads the names in a collection's first documents, for {@link #inCollection}. */
    public static List<BsonDocument> stages(int documents) {
        return List.of(doc("$limit", documents), CONTAINER_NAMES);
    }

    public static boolean inCollection(List<Reply> rows) {
        return differ(rows.stream().map(row -> row.texts("names")).toList());
    }

    /** Whether half of the documents have a name that at most a quarter share, and there are many such names. */
    static boolean differ(List<List<String>> documents) {
        Map<String, Long> rare = documents.stream().flatMap(List::stream).collect(groupingBy(identity(), counting()));
        rare.values().removeIf(holders -> 4 * holders > documents.size());
        long odd = documents.stream()
                .filter(names -> names.stream().anyMatch(rare::containsKey))
                .count();
        return rare.size() >= MIN_RARE_NAMES && 2 * odd >= documents.size();
    }
}
