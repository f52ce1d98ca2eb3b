package io.mongowatch.source.collection;

import static io.mongowatch.mongo.Commands.array;
import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.collection.Extremes;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.parse.Reply;
import java.util.ArrayList;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * Has the server find a document's longest array, in embedded documents and inside other arrays too. An expression
 * cannot call itself, so it is written out to a fixed depth, and says when a document goes deeper.
 */
final class ArrayLengths {
    /** Each document and each array on the way is a level. */
    private static final int DEPTH = 12;

    /** An element takes at least a type, a digit and the end of its name. */
    private static final int ELEMENT_BYTES = 3;

    /** Longer than any array can be. */
    private static final int TOO_DEEP = Integer.MAX_VALUE;

    /** An expression that gives {@code {n, path, id, deeper}}, or null. Such documents compare by their length first. */
    static final BsonDocument LONGEST = longest();

    private ArrayLengths() {}

    /** The first search ends in a mark if it reaches the bottom. Only then does a second search without that mark. */
    private static BsonDocument longest() {
        BsonDocument search = doc("$let", doc("vars", doc("bottom", "$$this"), "in", within("$$ROOT", List.of())));
        BsonDocument again = doc("$mergeObjects", array(doc("n", 0), "$$found", doc("deeper", true)));
        BsonDocument result = doc("$cond", array(doc("$eq", array("$$this", BsonNull.VALUE)), again, "$$found"));
        BsonDocument step = doc(
                "$cond",
                array(
                        doc("$eq", array("$$value.n", TOO_DEEP)),
                        doc("$let", doc("vars", doc("found", search), "in", result)),
                        "$$value"));
        BsonDocument mark = doc("n", TOO_DEEP);
        BsonDocument best = doc("$reduce", doc("input", array(mark, BsonNull.VALUE), "initialValue", mark, "in", step));
        BsonDocument described = doc(
                "n",
                "$$best.n",
                "path",
                dotted("$$best.names"),
                "id",
                BsonKey.unlessTooLong("$_id"),
                "deeper",
                "$$best.deeper");
        return doc(
                "$let", doc("vars", doc("best", best), "in", doc("$cond", array("$$best", described, BsonNull.VALUE))));
    }

    /** The longest array below a document or an array, as {@code {n, names}}. An array's elements have no name. */
    private static BsonValue within(String container, List<Object> names) {
        if (names.size() == DEPTH) {
            return new BsonString("$$bottom");
        }
        String each = "level" + names.size();
        String child = "$$" + each + ".v";
        List<Object> path = new ArrayList<>(names);
        path.add("$$" + each + ".k");
        BsonDocument itself = doc(
                "$cond",
                array(doc("$isArray", array(child)), doc("n", doc("$size", child), "names", path), BsonNull.VALUE));
        BsonDocument longest = doc(
                "$cond",
                array(
                        doc("$in", array(doc("$type", child), array("array", "object"))),
                        doc("$max", array(itself, within(child, path))),
                        BsonNull.VALUE));
        return doc("$max", doc("$map", doc("input", children(container), "as", each, "in", longest)));
    }

    /** Most elements of a long array are too small to hold a longer one, and passing over them keeps it cheap. */
    private static BsonDocument children(String container) {
        BsonDocument mayHoldLonger = doc(
                "$cond",
                array(
                        doc("$eq", array(doc("$type", "$$item"), "object")),
                        doc(
                                "$gt",
                                array(
                                        doc("$bsonSize", "$$item"),
                                        doc("$multiply", array(ELEMENT_BYTES, doc("$size", container))))),
                        doc("$isArray", array("$$item"))));
        BsonDocument items = doc("$filter", doc("input", container, "as", "item", "cond", mayHoldLonger));
        return doc(
                "$cond",
                array(
                        doc("$isArray", array(container)),
                        doc("$map", doc("input", items, "as", "item", "in", doc("v", "$$item"))),
                        doc("$objectToArray", container)));
    }

    private static BsonDocument dotted(String names) {
        BsonDocument segment = doc(
                "$replaceAll",
                doc(
                        "input",
                        doc("$substrCP", array("$$this", 0, FieldPaths.MAX_CODE_POINTS + 1)),
                        "find",
                        ".",
                        "replacement",
                        FieldPaths.segment(".")));
        BsonDocument named = doc("$filter", doc("input", names, "cond", doc("$ne", array("$$this", BsonNull.VALUE))));
        BsonDocument joined = doc(
                "$reduce",
                doc("input", named, "initialValue", "", "in", doc("$concat", array("$$value", ".", segment))));
        return doc("$substrCP", array(joined, 1, FieldPaths.MAX_CODE_POINTS + 1));
    }

    static Extremes.LongArray parse(Reply found) {
        BsonValue id = found.value("id");
        return found.has("n")
                ? new Extremes.LongArray(
                        FieldPaths.shortened(found.text("path")),
                        found.number("n"),
                        id == null ? null : BsonKey.of(doc("_id", id)),
                        found.isTrue("deeper"))
                : Extremes.LongArray.NONE;
    }
}
