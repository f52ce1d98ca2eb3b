package io.mongowatch.source.collection;

import static io.mongowatch.mongo.Commands.array;
import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.Answer;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.Reply;
import io.mongowatch.source.BsonKey;
import io.mongowatch.source.SourceContext;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.Map;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;

/** Measures one document on the server. Only sizes and field names come back. */
public final class DocumentProbes {
    private static final int TOP_FIELDS = 4;
    private static final int DEPTH = 5;
    /** A longer array is the culprit itself, and sizing each of its elements would be slow. */
    private static final int OPENED_ARRAY_LENGTH = 200;

    private static final BsonDocument ANATOMY = largest("$$ROOT", TOP_FIELDS, DEPTH);

    private DocumentProbes() {}

    public static Future<Answer.DocumentSize> size(SourceContext context, Probe.SizeDocument probe) {
        return measure(context, probe.subject(), doc("size", doc("$bsonSize", "$$ROOT")))
                .map(reply -> new Answer.DocumentSize(context.now(), probe.subject(), reply.numberOr(0, "size")));
    }

    public static Future<Answer.FieldSizes> fields(SourceContext context, Probe.SizeFields probe) {
        return measure(context, probe.subject(), doc("fields", ANATOMY)).map(reply -> {
            Map<String, Double> fields = new HashMap<>();
            reply.children("fields")
                    .forEach(field -> fields.put(deepest(field, FieldPaths.MAX_CODE_POINTS), field.number("b")));
            return new Answer.FieldSizes(probe.subject(), fields);
        });
    }

    /** The reply is empty if the document is gone. */
    private static Future<Reply> measure(SourceContext context, DocumentId document, BsonDocument wanted) {
        Namespace namespace = document.namespace();
        BsonDocument command = Commands.aggregate(
                namespace.collection(),
                doc("$match", BsonKey.filter(document.key())),
                doc("$limit", 1),
                doc("$project", wanted.append("_id", BsonBoolean.FALSE)));
        return context.ifReadable(namespace)
                .compose(allowed -> context.router().urgently().first(namespace.database(), command));
    }

    /** Follows a field down for as long as one child holds most of its bytes, and the path has room for it. */
    private static String deepest(Reply field, int room) {
        int left = room - field.text("k").length() - 1;
        return field.text("k")
                + field.children("children").stream()
                        .filter(child -> child.number("b") > field.number("b") * 0.6
                                && child.text("k").length() <= left)
                        .findFirst()
                        .map(child -> "." + deepest(child, left))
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
        BsonDocument described = doc(
                "k",
                doc("$substrCP", array("$$" + each + ".k", 0, FieldPaths.MAX_CODE_POINTS)),
                "b",
                "$$" + each + ".b");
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
