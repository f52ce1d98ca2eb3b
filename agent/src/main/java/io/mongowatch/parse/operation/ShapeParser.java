package io.mongowatch.parse.operation;

import static io.mongowatch.parse.Bson.doc;
import static java.util.stream.Collectors.joining;

import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.parse.IndexTerms;
import io.mongowatch.parse.Reply;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/** Reads a command, as {@code $currentOp} and the slow-query log give it, for its shape and its plan. */
public final class ShapeParser {
    private static final int MAX_FIELDS = 8;
    private static final int MAX_TEXT = 2000;
    private static final Pattern ONE_INDEX =
            Pattern.compile("(?:IXSCAN|COUNT_SCAN|DISTINCT_SCAN) \\{ ([^{}]{1,1000}) }");

    private ShapeParser() {}

    /**
     * Empty for a command that neither reads nor writes documents, and for a batch, whose statements come one by one.
     */
    public static Optional<Shape> shape(Namespace namespace, Reply command) {
        return verb(command).map(verb -> {
            FilterShape filter = new FilterShape(filterOf(command));
            List<Shape.Order> sort = sortOf(command);
            List<String> written = written(command);
            String text = verb == Shape.Verb.INSERT
                    ? verb.word()
                    : verb.word() + " " + filter.text
                            + (sort.isEmpty()
                                    ? ""
                                    : sort.stream()
                                            .map(order -> FilterShape.name(order.path())
                                                    + (order.ascending() ? ": 1" : ": -1"))
                                            .collect(joining(", ", " sort {", "}")))
                            + (written.isEmpty()
                                    ? ""
                                    : written.stream().map(FilterShape::name).collect(joining(", ", " of ", "")));
            return new Shape(
                    namespace,
                    verb,
                    text.length() > MAX_TEXT ? verb.word() + " with a long filter" : text,
                    List.copyOf(filter.equality),
                    sort,
                    List.copyOf(filter.range),
                    filter.testsAnyPath(),
                    written,
                    new Shape.Terms(
                            IndexTerms.collation(command.child("collation")),
                            IndexTerms.hint(command),
                            List.copyOf(filter.arrays),
                            filter.computed));
        });
    }

    private static Optional<Shape.Verb> verb(Reply command) {
        // A statement of 8.0's bulkWrite has the number of its collection where a batch has the name.
        if (command.has("u") || command.optional("update").isPresent()) {
            return Optional.of(Shape.Verb.UPDATE);
        }
        if (command.has("q") || command.optional("delete").isPresent()) {
            return Optional.of(Shape.Verb.DELETE);
        }
        if (command.has("findandmodify")) {
            return Optional.of(Shape.Verb.FIND_AND_MODIFY);
        }
        return Stream.of(Shape.Verb.values())
                .filter(verb -> verb != Shape.Verb.UPDATE && verb != Shape.Verb.DELETE && command.has(verb.word()))
                .filter(verb -> command.children("pipeline").stream().noneMatch(stage -> stage.has("$changeStream")))
                .findFirst();
    }

    /** The filter with its values. Of a pipeline, only the stages that it begins with can use an index. */
    public static BsonDocument filterOf(Reply command) {
        List<BsonDocument> matches = command.children("pipeline").stream()
                .takeWhile(stage -> stage.has("$match"))
                .map(stage -> stage.child("$match").bson())
                .toList();
        return matches.size() > 1
                ? doc("$and", matches)
                : matches.size() == 1
                        ? matches.get(0)
                        : first(command, "filter", "q", "query").bson();
    }

    /** The filter, if sending it alone would use the same index; otherwise an empty one. */
    public static BsonDocument replayableFilter(Reply command) {
        return command.has("hint") || command.has("collation") ? doc() : filterOf(command);
    }

    private static List<Shape.Order> sortOf(Reply command) {
        Reply sort = command.children("pipeline").stream()
                .dropWhile(stage -> stage.has("$match"))
                .findFirst()
                .map(stage -> stage.child("$sort"))
                .orElse(command.child("sort"));
        return sort.bson().keySet().stream()
                .takeWhile(path -> !path.startsWith("$") && sort.optional(path).isPresent())
                .limit(MAX_FIELDS)
                .map(path -> new Shape.Order(FilterShape.general(path), sort.number(path) > 0))
                .toList();
    }

    private static List<String> written(Reply command) {
        Reply change = first(command, "u", "updateMods", "update");
        List<String> fields = change.bson().keySet().stream()
                .filter(operator -> operator.startsWith("$"))
                .flatMap(operator -> change.child(operator).bson().keySet().stream())
                .map(path -> FilterShape.general(FieldPaths.root(path)))
                .distinct()
                .sorted()
                .toList();
        return fields.size() > MAX_FIELDS ? List.of() : fields;
    }

    private static Reply first(Reply command, String... names) {
        return Stream.of(names)
                .filter(command::has)
                .findFirst()
                .map(command::child)
                .orElse(Reply.EMPTY);
    }

    public static Plan plan(String summary) {
        if (summary.isEmpty()) {
            return Plan.UNKNOWN;
        }
        if (summary.equals("COLLSCAN")) {
            return Plan.COLLECTION_SCAN;
        }
        Matcher index = ONE_INDEX.matcher(summary);
        return index.matches()
                ? new Plan(
                        Plan.Kind.INDEX,
                        Stream.of(index.group(1).split(", "))
                                .map(part -> part.replaceFirst(": [^:]*$", ""))
                                .toList())
                : new Plan(Plan.Kind.OTHER, List.of());
    }
}
