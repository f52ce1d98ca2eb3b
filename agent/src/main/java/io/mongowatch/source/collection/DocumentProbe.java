package io.mongowatch.source.collection;

import static io.mongowatch.mongo.Commands.array;
import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.Reply;
import io.mongowatch.source.BsonKey;
import io.mongowatch.source.SourceContext;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.Map;
import org.bson.BsonDocument;

/** Measures one document on the server. Only sizes and field names come back. */
public final class DocumentProbe {
    private static final int TOP_FIELDS = 4;
    private static final int DEPTH = 5;
    /** A longer array is the culprit itself, and sizing each of its elements would be slow. */
    private static final int OPENED_ARRAY_LENGTH = 200;

    private static final BsonDocument ANATOMY = largest("$$ROOT", TOP_FIELDS, DEPTH);

    private DocumentProbe() {}

    public static Future<Answer> run(SourceContext context, Probe.SizeDocument probe) {
        BsonDocument wanted = doc("_id", 0, "size", doc("$bsonSize", "$$ROOT"));
        if (probe.findField()) {
            wanted.append("fields", ANATOMY);
        }
        Namespace namespace = probe.namespace();
        return context.router()
                .urgently()
                .first(
                        namespace.database(),
                        Commands.aggregate(
                                namespace.collection(),
                                doc("$match", BsonKey.filter(probe.key())),
                                doc("$limit", 1),
                                doc("$project", wanted)))
                .map(reply -> {
                    Map<String, Double> fields = new HashMap<>();
                    reply.children("fields").forEach(field -> fields.put(deepest(field), field.number("b")));
                    return new Answer.DocumentSize(
                            context.now(), namespace, probe.key(), reply.numberOr(0, "size"), fields);
                });
    }

    /** Follows a field down for as long as one child holds most of its bytes. */
    private static String deepest(Reply field) {
        return field.text("k")
                + field.children("children").stream()
                        .filter(child -> child.number("b") > field.number("b") * 0.6)
                        .findFirst()
                        .map(child -> "." + deepest(child))
                        .orElse("");
    }

    /** An expression for the largest children of a value, each as {@code {k, b, children}}. */
    private static BsonDocument largest(String value, int count, int depth) {
        BsonDocument elements = doc(
                "$map",
                doc(
                        "input",
                        doc("$range", array(0, doc("$size", value))),
                        "as",
                        "i",
                        "in",
                        doc("k", doc("$toString", "$$i"), "v", doc("$arrayElemAt", array(value, "$$i")))));
        BsonDocument children = doc(
                "$switch",
                doc(
                        "default",
                        array(),
                        "branches",
                        array(
                                doc(
                                        "case",
                                        doc("$eq", array(doc("$type", value), "object")),
                                        "then",
                                        doc("$objectToArray", value)),
                                doc(
                                        "case",
                                        doc("$isArray", array(value)),
                                        "then",
                                        doc(
                                                "$cond",
                                                array(
                                                        doc("$lte", array(doc("$size", value), OPENED_ARRAY_LENGTH)),
                                                        elements,
                                                        array()))))));
        BsonDocument sized = doc(
                "$map",
                doc(
                        "input",
                        children,
                        "as",
                        "c",
                        "in",
                        doc("k", "$$c.k", "v", "$$c.v", "b", doc("$bsonSize", doc("v", "$$c.v")))));
        String each = "level" + depth;
        BsonDocument described = doc("k", "$$" + each + ".k", "b", "$$" + each + ".b");
        if (depth > 1) {
            described.append("children", largest("$$" + each + ".v", 1, depth - 1));
        }
        return doc(
                "$map",
                doc(
                        "input",
                        doc("$slice", array(doc("$sortArray", doc("input", sized, "sortBy", doc("b", -1))), count)),
                        "as",
                        each,
                        "in",
                        described));
    }
}
