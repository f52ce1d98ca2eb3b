package io.mongowatch.parse.operation;

import static java.util.stream.Collectors.joining;

import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Printable;
import io.mongowatch.model.operation.Pitfall;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.parse.Reply;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** Takes the values out of the stages that follow a pipeline's first filter and sort. */
public final class PipelineShape {
    public static final int MAX_STAGES = 24;

    private static final int MAX_DEPTH = 2;
    private static final int MAX_PARTS = 4;
    private static final int MAX_COLLECTION = 255;
    private static final Set<String> SUMMARISING =
            Set.of("$group", "$count", "$sortByCount", "$bucket", "$bucketAuto", "$facet");
    private static final Set<String> CUTTING = Set.of("$limit", "$sample");
    private static final Set<String> STORING = Set.of("$out", "$merge");

    final List<Shape.Join> joins = new ArrayList<>();
    final Set<Pitfall> pitfalls = EnumSet.noneOf(Pitfall.class);
    final String text;

    PipelineShape(List<Reply> stages, boolean filtered) {
        text = stages.stream().map(stage -> " | " + describe(stage, 0)).collect(joining());
        List<String> names = stages.stream().map(PipelineShape::nameOf).toList();
        List<String> uncut =
                names.stream().takeWhile(name -> !CUTTING.contains(name)).toList();
        if (names.stream().takeWhile(name -> !SUMMARISING.contains(name)).anyMatch("$skip"::equals)) {
            pitfalls.add(Pitfall.SKIP);
        }
        // A job that stores its result is the cheaper way.
        if (names.stream().anyMatch(STORING::contains)) {
            return;
        }
        if (!filtered
                && uncut.stream().takeWhile(name -> !SUMMARISING.contains(name)).anyMatch("$match"::equals)) {
            pitfalls.add(Pitfall.LATE_MATCH);
        } else if (!filtered && stages.size() == 1 && onlyCounts(stages.get(0))) {
            pitfalls.add(Pitfall.COUNT_OF_ALL);
        } else if (uncut.stream().anyMatch(SUMMARISING::contains)) {
            pitfalls.add(Pitfall.SUMMARY);
        }
    }

    static String nameOf(Reply stage) {
        String name = stage.bson().isEmpty() ? "" : stage.bson().getFirstKey();
        return name.matches("\\$\\w{1,40}") ? name : "?";
    }

    private static boolean onlyCounts(Reply stage) {
        Reply group = stage.child("$group");
        return stage.has("$count")
                || (group.bson().size() == 2
                        && fieldsIn(group.value("_id"), 0).findAny().isEmpty()
                        && group.bson().keySet().stream()
                                .anyMatch(name -> group.has(name, "$count")
                                        || group.numberOr(0, name, "$sum") == 1
                                        || group.numberOr(0, name, "$sum", "$const") == 1));
    }

    private String describe(Reply stage, int depth) {
        String name = nameOf(stage);
        Reply body = stage.child(name);
        return name
                + switch (name) {
                    case "$match" -> " " + new FilterShape(body.bson()).text;
                    case "$sort" -> " " + ShapeParser.text(ShapeParser.orders(body));
                    case "$group" -> listed(" by ", fieldsIn(body.value("_id"), 0));
                    case "$sortByCount" -> listed(" by ", fieldsIn(stage.value(name), 0));
                    case "$unwind" ->
                        listed(" ", fieldsIn(body.has("path") ? body.value("path") : stage.value(name), 0));
                    case "$lookup" -> join(name, body, body.text("foreignField"), depth);
                    case "$graphLookup" -> join(name, body, body.text("connectToField"), depth);
                    case "$unionWith" ->
                        " " + collection(stage.text(name) + body.text("coll")) + inner(body, "pipeline", depth);
                    case "$facet" ->
                        body.bson().keySet().stream()
                                .limit(MAX_PARTS)
                                .map(facet -> inner(body, facet, depth))
                                .collect(joining());
                    default -> "";
                };
    }

    private String inner(Reply parent, String field, int depth) {
        List<Reply> stages = parent.children(field);
        return stages.isEmpty() || depth >= MAX_DEPTH
                ? ""
                : stages.stream()
                        .limit(MAX_STAGES / 2)
                        .map(stage -> describe(stage, depth + 1))
                        .collect(joining(" | ", " [", "]"));
    }

    private static String listed(String lead, Stream<String> paths) {
        String names = paths.map(FilterShape::name).distinct().limit(MAX_PARTS).collect(joining(", "));
        return names.isEmpty() ? "" : lead + names;
    }

    private static String collection(String name) {
        return name.matches("[A-Za-z_]\\w{0,254}")
                ? name
                : Printable.quoted(Printable.cut(name, MAX_COLLECTION, "…"), '"');
    }

    /** The paths that an expression reads. A variable is none, and neither is a constant that looks like one. */
    private static Stream<String> fieldsIn(@Nullable BsonValue expression, int depth) {
        if (expression instanceof BsonString text) {
            return Stream.of(text.getValue())
                    .filter(path -> path.matches("(?s)\\$[^$].*"))
                    .map(path -> path.substring(1));
        }
        if (expression instanceof BsonDocument parts && depth < 2 * MAX_DEPTH) {
            return parts.entrySet().stream()
                    .filter(part ->
                            !part.getKey().equals("$literal") && !part.getKey().equals("$const"))
                    .flatMap(part -> fieldsIn(part.getValue(), depth + 1));
        }
        return expression instanceof BsonArray items && depth < 2 * MAX_DEPTH
                ? items.stream().flatMap(item -> fieldsIn(item, depth + 1))
                : Stream.empty();
    }

    private String join(String stage, Reply body, String foreignField, int depth) {
        String from = body.text("from") + body.text("from", "coll");
        BsonDocument filter = ShapeParser.filterOf(body);
        Set<String> indexable = new TreeSet<>();
        Set<String> listed = new TreeSet<>();
        List<Reply> expressions = Stream.concat(
                        Stream.of(new Reply(filter)), new Reply(filter).children("$and").stream())
                .filter(part -> part.has("$expr"))
                .map(part -> part.child("$expr"))
                .toList();
        expressions.stream()
                .flatMap(all -> Stream.concat(Stream.of(all), all.children("$and").stream()))
                .forEach(condition -> {
                    compared(condition.value("$eq")).forEach(indexable::add);
                    compared(condition.value("$in")).forEach(listed::add);
                });
        if (!foreignField.isEmpty()) {
            indexable.add(FilterShape.general(foreignField));
        }
        boolean byExpression = indexable.isEmpty() && !expressions.isEmpty();
        // A search that depends on no document is made only once.
        if ((byExpression || !indexable.isEmpty())
                && !from.isEmpty()
                && from.length() <= MAX_COLLECTION
                && joins.size() < MAX_PARTS) {
            Set<String> paths = byExpression ? listed : indexable;
            paths.addAll(byExpression ? Set.of() : new FilterShape(filter).equality);
            joins.add(new Shape.Join(
                    stage,
                    from,
                    paths.stream().filter(FieldPaths::isAddressable).toList(),
                    byExpression));
        }
        return (from.isEmpty() ? "" : " from " + collection(from))
                + (foreignField.isEmpty() ? "" : " on " + FilterShape.name(foreignField))
                + inner(body, "pipeline", depth);
    }

    /** The one path that a comparison has on one side, with no path on the other. */
    private static Stream<String> compared(@Nullable BsonValue sides) {
        return sides instanceof BsonArray both && fieldsIn(both, 0).count() == 1
                ? both.stream()
                        .filter(BsonValue::isString)
                        .flatMap(side -> fieldsIn(side, 0))
                        .map(FilterShape::general)
                : Stream.empty();
    }
}
