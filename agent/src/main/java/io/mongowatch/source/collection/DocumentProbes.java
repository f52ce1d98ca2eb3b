package io.mongowatch.source.collection;

import static io.mongowatch.mongo.Commands.array;
import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.Answer;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.collection.OwnRead;
import io.mongowatch.mongo.Commands;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.parse.Reply;
import io.mongowatch.source.SourceContext;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;

/** Measures one document on the server. Only sizes and field names come back. */
public final class DocumentProbes {
    private static final int TOP_FIELDS = 4;
    private static final int DEPTH = 5;
    /** A longer array or map is the culprit itself, and sizing each of its children would take seconds. */
    private static final int MAX_CHILDREN = 200;

    private static final int MAX_TOP_LEVEL_FIELDS = 2000;

    private static final BsonDocument ANATOMY = largest("$$ROOT", TOP_FIELDS, DEPTH);

    private DocumentProbes() {}

    public static Future<Answer.DocumentSize> size(SourceContext context, Probe.SizeDocument probe) {
        return measure(context, probe.subject(), doc("size", doc("$bsonSize", "$$ROOT")))
                .map(reply -> new Answer.DocumentSize(context.now(), probe.subject(), reply.numberOr(0, "size")));
    }

    public static Future<Answer.FieldSizes> fields(SourceContext context, Probe.SizeFields probe) {
        DocumentId document = probe.subject();
        return measure(context, document, doc("fields", ANATOMY, "names", TopLevelKeys.COUNTS))
                .compose(reply -> TopLevelKeys.isMap(context, document.namespace(), reply)
                        .map(isMap -> parse(document, reply, isMap)));
    }

    private static Answer.FieldSizes parse(DocumentId document, Reply reply, boolean isMap) {
        Map<String, Double> fields = new HashMap<>();
        Set<String> blobs = new HashSet<>();
        String prefix = isMap ? DocumentId.ROOT + "." : "";
        for (Reply field : reply.children("fields")) {
            List<Reply> chain = deepest(field);
            String path = chain.stream().map(DocumentProbes::name).collect(Collectors.joining("."));
            fields.put(prefix + path, field.number("b"));
            if (chain.stream().noneMatch(level -> level.text("t").equals("array"))
                    && Set.of("string", "binData")
                            .contains(chain.get(chain.size() - 1).text("t"))) {
                // A write names the same value without the prefix.
                blobs.addAll(List.of(prefix + path, path));
            }
        }
        if (fields.isEmpty() && isMap && reply.has("names")) {
            fields.put(DocumentId.ROOT, reply.number("names", "bytes"));
        }
        return new Answer.FieldSizes(document, fields, blobs);
    }

    private static String name(Reply level) {
        return FieldPaths.shortened(FieldPaths.segment(level.text("k")));
    }

    /** The reply is empty if the document is gone. */
    private static Future<Reply> measure(SourceContext context, DocumentId document, BsonDocument wanted) {
        Namespace namespace = document.namespace();
        BsonDocument command = Commands.aggregate(
                namespace.collection(),
                doc("$match", BsonKey.filter(document.key())),
                doc("$limit", 1),
                doc("$project", wanted.append("_id", BsonBoolean.FALSE)));
        return context.ifReadable(namespace).compose(allowed -> {
            context.emit(new OwnRead(namespace));
            return context.router().urgently().first(namespace.database(), command);
        });
    }

    /** Follows a field down for as long as one child holds most of its bytes, and the path has room for it. */
    private static List<Reply> deepest(Reply field) {
        List<Reply> chain = new ArrayList<>(List.of(field));
        int room = FieldPaths.MAX_CODE_POINTS - field.text("k").length();
        Reply parent = field;
        for (List<Reply> children = field.children("children");
                !children.isEmpty();
                children = parent.children("children")) {
            Reply child = children.get(0);
            room -= child.text("k").length() + 1;
            if (room < 0 || child.number("b") <= parent.number("b") * 0.6) {
                break;
            }
            chain.add(child);
            parent = child;
        }
        return chain;
    }

    /** An expression for the largest children of a value, each as {@code {k, t, b, children}}. */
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
        int most = depth == DEPTH ? MAX_TOP_LEVEL_FIELDS : MAX_CHILDREN;
        BsonDocument members = doc(
                "$let",
                doc(
                        "vars",
                        doc("all", doc("$objectToArray", value)),
                        "in",
                        doc("$cond", array(doc("$lte", array(doc("$size", "$$all"), most)), "$$all", array()))));
        BsonDocument children = doc(
                "$switch",
                doc(
                        "default",
                        array(),
                        "branches",
                        array(
                                doc("case", doc("$eq", array(doc("$type", value), "object")), "then", members),
                                doc(
                                        "case",
                                        doc("$isArray", array(value)),
                                        "then",
                                        doc(
                                                "$cond",
                                                array(
                                                        doc("$lte", array(doc("$size", value), MAX_CHILDREN)),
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
                doc("$substrCP", array("$$" + each + ".k", 0, FieldPaths.MAX_CODE_POINTS + 1)),
                "t",
                doc("$type", "$$" + each + ".v"),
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
