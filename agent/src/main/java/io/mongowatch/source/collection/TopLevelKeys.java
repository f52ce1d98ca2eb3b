package io.mongowatch.source.collection;

import static io.mongowatch.model.Unit.MIB;
import static io.mongowatch.mongo.Commands.doc;
import static java.util.function.Function.identity;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.MapCollection;
import io.mongowatch.model.collection.MapCollections;
import io.mongowatch.mongo.Commands;
import io.mongowatch.parse.Reply;
import io.mongowatch.schedule.BackgroundBudget;
import io.mongowatch.source.SourceContext;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.bson.BsonDocument;

/**
 * Tells whether a document is itself a map, so that its top-level names are user data although they look like those
 * of fields. The document shows it by having very many names, or its collection by having other names in each document.
 */
final class TopLevelKeys {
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

    /** So is one with more than this, nearly all of which hold arrays or objects. */
    private static final int MAX_CONTAINER_NAMES = 20;

    private static final BsonDocument CONTAINER_NAMES = BsonDocument.parse("""
            {$project: {_id: 0, names: {$map: {in: {$substrCP: ["$$this.k", 0, 64]}, input: {$slice: [
              {$filter: {input: {$objectToArray: "$$ROOT"}, cond: {$in: [{$type: "$$this.v"}, ["array", "object"]]}}},
              50]}}}}}""");

    private static final int COMPARED_DOCUMENTS = 20;
    private static final double COMPARED_BYTES = 32 * MIB;

    /** Fewer may be the payloads of a few types of document. */
    private static final int MIN_RARE_NAMES = 8;

    private static final long KEPT_MILLIS = Duration.ofMinutes(10).toMillis();

    private final Map<Namespace, Comparison> compared = new BoundedMap<>(200);

    private record Comparison(long atMillis, Future<Boolean> differ) {}

    /** Takes a reply with the {@link #COUNTS} of one document as {@code names}, and tells the detectors of a map. */
    static Future<Boolean> isMap(SourceContext context, Namespace namespace, Reply reply) {
        Future<Boolean> isMap = reply.has("names") && inDocument(reply.child("names"))
                ? Future.succeededFuture(true)
                : inCollection(context, namespace);
        return isMap.map(found -> {
            if (found) {
                context.emit(new MapCollection(namespace));
                context.inventory
                        .ledger(MapCollections.class, MapCollections::new)
                        .add(namespace);
            }
            return found;
        });
    }

    /** A path from the change stream would split a name that has a dot, so one such name is enough. */
    private static boolean inDocument(Reply counts) {
        double containers = counts.numberOr(0, "containers");
        return counts.numberOr(0, "all") > MAX_FIELD_NAMES
                || (containers > MAX_CONTAINER_NAMES && containers >= 0.9 * counts.number("all"))
                || counts.numberOr(0, "dotted") > 0;
    }

    /** Compares a collection's first few documents, at most once in ten minutes. */
    private static Future<Boolean> inCollection(SourceContext context, Namespace namespace) {
        Map<Namespace, Comparison> compared = context.inventory.ledger(TopLevelKeys.class, TopLevelKeys::new).compared;
        Comparison last = compared.get(namespace);
        if (last == null || last.differ().failed() || context.now() - last.atMillis() > KEPT_MILLIS) {
            last = new Comparison(context.now(), compare(context, namespace));
            compared.put(namespace, last);
        }
        return last.differ().otherwise(false);
    }

    private static Future<Boolean> compare(SourceContext context, Namespace namespace) {
        double average = context.inventory
                .last(CollectionStats.class, namespace)
                .map(CollectionStats::averageDocumentBytes)
                .orElse(0.0);
        int limit = (int) Math.min(COMPARED_DOCUMENTS, COMPARED_BYTES / Math.max(1, average));
        if (limit < MIN_RARE_NAMES) {
            return Future.succeededFuture(false);
        }
        return context.readInBulk(
                        BackgroundBudget.Reader.PROBES,
                        namespace,
                        Commands.aggregate(namespace.collection(), doc("$limit", limit), CONTAINER_NAMES),
                        rows -> rows.size() * average)
                .map(rows -> differ(rows.stream().map(row -> row.texts("names")).toList()));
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
