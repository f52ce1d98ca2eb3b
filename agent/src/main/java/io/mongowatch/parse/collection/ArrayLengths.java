package io.mongowatch.parse.collection;

import static io.mongowatch.parse.Bson.doc;
import static java.util.stream.Collectors.joining;

import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.collection.Extremes;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.parse.Reply;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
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

    /** The longest array below a document or an array, as {@code {n, names}}. An array's elements have no name. */
    private static final String LEVEL = """
            {$max: {$map: {input: %1$s, as: "%2$s", in: {$cond: [
              {$in: [{$type: "$$%2$s.v"}, ["array", "object"]]},
              {$max: [{$cond: [{$isArray: ["$$%2$s.v"]}, {n: {$size: "$$%2$s.v"}, names: %3$s}, null]}, %4$s]},
              null]}}}}""";

    /** Most elements of a long array are too small to hold a longer one, and passing over them keeps it cheap. */
    private static final String CHILDREN = """
            {$cond: [{$isArray: ["%1$s"]},
              {$map: {input: {$filter: {input: "%1$s", as: "item", cond: {$cond: [
                  {$eq: [{$type: "$$item"}, "object"]},
                  {$gt: [{$bsonSize: "$$item"}, {$multiply: [%2$s, {$size: "%1$s"}]}]},
                  {$isArray: ["$$item"]}]}}},
                as: "item", in: {v: "$$item"}}},
              {$objectToArray: "%1$s"}]}""";

    private static final String DOTTED_PATH = """
            {$substrCP: [{$reduce: {input: {$filter: {input: "$$best.names", cond: {$ne: ["$$this", null]}}},
              initialValue: "", in: {$concat: ["$$value", ".",
                {$replaceAll: {input: {$substrCP: ["$$this", 0, %1$s]}, find: ".", replacement: "%2$s"}}]}}},
              1, %1$s]}""".formatted(FieldPaths.MAX_CODE_POINTS + 1, FieldPaths.segment("."));

    /** The first search gives {@link #TOO_DEEP} if it reaches the bottom. Only then does a second run without that. */
    private static final String SEARCH = """
            {$let: {vars: {best: {$reduce: {input: [{n: %1$s}, null], initialValue: {n: %1$s}, in: {$cond: [
                {$eq: ["$$value.n", %1$s]},
                {$let: {vars: {found: {$let: {vars: {bottom: "$$this"}, in: %2$s}}}, in: {$cond: [
                  {$eq: ["$$this", null]}, {$mergeObjects: [{n: 0}, "$$found", {deeper: true}]}, "$$found"]}}},
                "$$value"]}}}},
              in: {$cond: ["$$best", {n: "$$best.n", path: %3$s, id: %4$s, deeper: "$$best.deeper"}, null]}}}""";

    /** Gives {@code {n, path, id, deeper}}, or null. Such documents compare by their length first. */
    static final BsonDocument LONGEST = BsonDocument.parse(SEARCH.formatted(
            TOO_DEEP,
            within("$$ROOT", 0),
            DOTTED_PATH,
            BsonKey.unlessTooLong("$_id").toJson()));

    private ArrayLengths() {}

    private static String within(String container, int depth) {
        if (depth == DEPTH) {
            return "'$$bottom'";
        }
        String level = "level" + depth;
        String names = IntStream.rangeClosed(0, depth)
                .mapToObj(above -> "'$$level" + above + ".k'")
                .collect(joining(", ", "[", "]"));
        return LEVEL.formatted(
                CHILDREN.formatted(container, ELEMENT_BYTES), level, names, within("$$" + level + ".v", depth + 1));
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
