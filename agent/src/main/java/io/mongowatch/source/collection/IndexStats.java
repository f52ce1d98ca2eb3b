package io.mongowatch.source.collection;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.IndexUse;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.Reply;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/** The command for the use of a collection's indexes, and the meaning of its rows. A partial index's filter stays on the server. */
final class IndexStats {
    private static final BsonDocument FIELDS = BsonDocument.parse("""
    {$project: {name: {$substrCP: ["$name", 0, 200]}, key: 1, uses: "$accesses.ops", building: 1,
      countedMillis: {$subtract: ["$$NOW", "$accesses.since"]}, collation: "$spec.collation",
      unique: {$toBool: "$spec.unique"}, sparse: {$toBool: "$spec.sparse"}, hidden: {$toBool: "$spec.hidden"},
      ttl: {$isNumber: "$spec.expireAfterSeconds"}, partial: {$toBool: "$spec.partialFilterExpression"}}}""");

    private IndexStats() {}

    static BsonDocument command(Namespace namespace) {
        return Commands.aggregate(namespace.collection(), doc("$indexStats", doc()), FIELDS);
    }

    /** There is a row for each index on each member that was asked. */
    static IndexUse parse(Namespace namespace, List<Reply> rows) {
        Map<String, List<Reply>> byName = rows.stream()
                .collect(Collectors.groupingBy(row -> row.text("name"), TreeMap::new, Collectors.toList()));
        return new IndexUse(
                namespace, byName.values().stream().map(IndexStats::index).toList());
    }

    private static IndexUse.Index index(List<Reply> members) {
        Reply first = members.get(0);
        Reply key = first.child("key");
        return new IndexUse.Index(
                first.text("name").intern(),
                key.bson().keySet().stream()
                        .map(path ->
                                new IndexUse.Field(FieldPaths.shortened(path).intern(), kind(key, path)))
                        .toList(),
                Set.copyOf(Stream.of(IndexUse.Trait.values())
                        .filter(trait -> members.stream().anyMatch(row -> row.isTrue(trait.label())))
                        .toList()),
                first.has("collation") ? first.child("collation").bson().toJson() : "",
                members.stream().mapToDouble(row -> row.number("uses")).sum(),
                Math.max(
                                0,
                                members.stream()
                                        .mapToDouble(row -> row.number("countedMillis"))
                                        .min()
                                        .orElseThrow())
                        / 1000);
    }

    private static String kind(Reply key, String path) {
        return key.text(path).isEmpty()
                ? (key.numberOr(1, path) < 0 ? "-1" : "1")
                : key.text(path).intern();
    }
}
