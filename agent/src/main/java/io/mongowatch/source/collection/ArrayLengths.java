package io.mongowatch.source.collection;

import static io.mongowatch.mongo.Commands.array;
import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.collection.Extremes;
import io.mongowatch.mongo.Reply;
import java.util.ArrayList;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonValue;

/** Has the server find a document's longest array, at the top level or in embedded documents. Arrays within arrays are not entered. */
final class ArrayLengths {
    private static final int DEPTH = 4;

    /** An expression that gives {@code {n, path}}, or null. Such documents compare by their length first. */
    static final BsonDocument LONGEST = longest("$$ROOT", List.of(), DEPTH);

    private ArrayLengths() {}

    private static BsonDocument longest(String value, List<Object> prefix, int depth) {
        String each = "field" + depth;
        String child = "$$" + each + ".v";
        List<Object> path = new ArrayList<>(prefix);
        path.add("$$" + each + ".k");
        BsonDocument found = doc(
                "n",
                doc("$size", child),
                "path",
                doc("$substrCP", array(doc("$concat", path), 0, FieldPaths.MAX_CODE_POINTS + 1)));
        path.add(".");
        BsonValue deeper = depth == 1
                ? BsonNull.VALUE
                : doc(
                        "$cond",
                        array(
                                doc("$eq", array(doc("$type", child), "object")),
                                longest(child, path, depth - 1),
                                BsonNull.VALUE));
        return doc(
                "$max",
                doc(
                        "$map",
                        doc(
                                "input",
                                doc("$objectToArray", value),
                                "as",
                                each,
                                "in",
                                doc("$cond", array(doc("$isArray", array(child)), found, deeper)))));
    }

    static Extremes.LongArray parse(Reply found) {
        return found.has("n")
                ? new Extremes.LongArray(FieldPaths.shortened(found.text("path")), found.number("n"))
                : Extremes.LongArray.NONE;
    }
}
