package io.mongowatch.parse.collection;

import static io.mongowatch.parse.Bson.doc;

import io.mongowatch.model.Answer;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.parse.Reply;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;

/** The pipelines that measure one document. Only sizes and field names come back, and nothing if it is gone. */
public final class DocumentParser {
    private static final int TOP_FIELDS = 4;
    private static final int DEPTH = 5;
    /** A longer array or map is the culprit itself, and sizing each of its children would take seconds. */
    private static final int MAX_CHILDREN = 200;

    private static final int MAX_TOP_LEVEL_FIELDS = 2000;

    /** The members of an object or the elements of an array, each as {@code {k, v}}, unless they are too many. */
    private static final String CHILDREN = """
            {$switch: {default: [], branches: [
              {case: {$eq: [{$type: "%1$s"}, "object"]}, then: {$let: {vars: {all: {$objectToArray: "%1$s"}},
                in: {$cond: [{$lte: [{$size: "$$all"}, %2$s]}, "$$all", []]}}}},
              {case: {$isArray: ["%1$s"]}, then: {$cond: [{$lte: [{$size: "%1$s"}, %3$s]},
                {$map: {input: {$range: [0, {$size: "%1$s"}]}, as: "i",
                  in: {k: {$toString: "$$i"}, v: {$arrayElemAt: ["%1$s", "$$i"]}}}},
                []]}}]}}""";

    /** The largest of those, each with its name {@code k}, its type {@code t} and its bytes {@code b}. */
    private static final String LARGEST = """
            {$map: {input: {$slice: [{$sortArray: {
                input: {$map: {input: %1$s, as: "c", in: {k: "$$c.k", v: "$$c.v", b: {$bsonSize: {v: "$$c.v"}}}}},
                sortBy: {b: -1}}}, %2$s]},
              as: "%3$s",
              in: {k: {$substrCP: ["$$%3$s.k", 0, %4$s]}, t: {$type: "$$%3$s.v"}, b: "$$%3$s.b" %5$s}}}""";

    private static final BsonDocument ANATOMY = BsonDocument.parse(largest("$$ROOT", TOP_FIELDS, DEPTH));

    private DocumentParser() {}

    private static String largest(String value, int count, int depth) {
        String level = "level" + depth;
        return LARGEST.formatted(
                CHILDREN.formatted(value, depth == DEPTH ? MAX_TOP_LEVEL_FIELDS : MAX_CHILDREN, MAX_CHILDREN),
                count,
                level,
                FieldPaths.MAX_CODE_POINTS + 1,
                depth > 1 ? ", children: " + largest("$$" + level + ".v", 1, depth - 1) : "");
    }

    public static List<BsonDocument> sizeStages(DocumentId document) {
        return stages(document, doc("size", doc("$bsonSize", "$$ROOT")));
    }

    public static List<BsonDocument> fieldsStages(DocumentId document) {
        return stages(document, doc("fields", ANATOMY, "names", TopLevelKeys.COUNTS));
    }

    private static List<BsonDocument> stages(DocumentId document, BsonDocument wanted) {
        return List.of(
                doc("$match", BsonKey.filter(document.key())),
                doc("$limit", 1),
                doc("$project", wanted.append("_id", BsonBoolean.FALSE)));
    }

    public static Answer.DocumentSize size(long now, DocumentId document, Reply reply) {
        return new Answer.DocumentSize(now, document, reply.numberOr(0, "size"));
    }

    /** The paths of a document that is a map are given beneath {@link DocumentId#ROOT}. */
    public static Answer.FieldSizes fields(DocumentId document, Reply reply, boolean isMap) {
        Map<String, Double> fields = new HashMap<>();
        Set<String> blobs = new HashSet<>();
        String prefix = isMap ? DocumentId.ROOT + "." : "";
        for (Reply field : reply.children("fields")) {
            List<Reply> chain = deepest(field);
            String path = chain.stream().map(DocumentParser::name).collect(Collectors.joining("."));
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
}
