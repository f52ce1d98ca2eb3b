package io.mongowatch.parse.operation;

import static io.mongowatch.parse.Bson.doc;
import static java.util.stream.Collectors.joining;

import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Printable;
import io.mongowatch.model.collection.Collation;
import io.mongowatch.model.collection.Index;
import io.mongowatch.model.operation.Pitfall;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.parse.IndexTerms;
import io.mongowatch.parse.Reply;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/** Reads a command, as {@code $currentOp} and the slow-query log give it, for its shape and its plan. */
public final class ShapeParser {
    private static final int MAX_FIELDS = 8;
    private static final int MAX_TEXT = 2000;
    private static final int MAX_INDEXES = 8;
    private static final Pattern INDEX = Pattern.compile("[A-Z_]+SCAN \\{ ([^{}]{1,1000}) }");
    private static final Pattern STAGE = Pattern.compile("[A-Z][A-Z_2]{0,40}");

    private ShapeParser() {}

    /**
     * Empty for a command that neither reads nor writes documents, and for a batch, whose statements come one by one.
     */
    public static Optional<Shape> shape(Namespace namespace, Reply command) {
        return verb(command).map(verb -> shape(namespace, verb, command));
    }

    private static Shape shape(Namespace namespace, Shape.Verb verb, Reply command) {
        FilterShape filter = new FilterShape(filterOf(command));
        List<Shape.Order> sort = sortOf(command);
        PipelineShape later = new PipelineShape(laterStages(command), !filter.text.equals("{}"));
        List<String> written = written(command);
        Collation collation = IndexTerms.collation(command.child("collation"));
        String hint = IndexTerms.hint(command);
        String distinct = verb == Shape.Verb.DISTINCT ? command.text("key") : "";
        // $queryStats gives a placeholder for the number.
        boolean skips = command.numberOr(0, "skip") > 0 || !command.text("skip").isEmpty();
        Set<Pitfall> pitfalls = EnumSet.noneOf(Pitfall.class);
        Stream.of(filter.pitfalls, later.pitfalls, skips ? Set.of(Pitfall.SKIP) : Set.<Pitfall>of())
                .forEach(pitfalls::addAll);
        String text = verb.word() + " " + filter.text
                + (sort.isEmpty() ? "" : " sort " + text(sort))
                + (skips ? " skip ?" : "")
                + (distinct.isEmpty() ? "" : " of " + FilterShape.name(distinct))
                + (written.isEmpty()
                        ? ""
                        : written.stream().map(FilterShape::name).collect(joining(", ", " of ", "")))
                + later.text
                + (collation.equals(Collation.INHERITED) ? "" : " collation " + collation.json())
                + (hint.isEmpty() ? "" : " hint " + Printable.quoted(hint.substring(hint.indexOf(' ') + 1), '"'));
        // An index gives all the different values of a path as it gives an order.
        boolean listsAll = !distinct.isEmpty() && !filter.testsAnyPath();
        return new Shape(
                namespace,
                verb,
                verb == Shape.Verb.INSERT ? verb.word() : fitting(verb, text),
                List.copyOf(filter.equality),
                listsAll ? List.of(new Shape.Order(FilterShape.general(distinct), true)) : sort,
                List.copyOf(filter.range),
                filter.testsAnyPath(),
                written,
                new Shape.Terms(
                        collation,
                        hint,
                        List.copyOf(filter.arrays),
                        Set.copyOf(pitfalls),
                        List.copyOf(filter.branches),
                        List.copyOf(later.joins),
                        false));
    }

    private static String fitting(Shape.Verb verb, String text) {
        return text.length() > MAX_TEXT ? "%s with a long filter (%08x)".formatted(verb.word(), text.hashCode()) : text;
    }

    static String text(List<Shape.Order> sort) {
        return sort.stream()
                .map(order -> FieldPaths.written(order.path()) + (order.ascending() ? ": 1" : ": -1"))
                .collect(joining(", ", "{", "}"));
    }

    /** Those after the filter and the sort that a pipeline begins with. */
    private static List<Reply> laterStages(Reply command) {
        List<Reply> stages = command.children("pipeline").stream()
                .limit(PipelineShape.MAX_STAGES)
                .dropWhile(stage -> stage.has("$match"))
                .toList();
        return stages.stream().skip(Reply.first(stages).has("$sort") ? 1 : 0).toList();
    }

    /** How many documents it passes over, and how many it then wants. */
    static OperationRun.Page page(Reply command) {
        List<Reply> stages = laterStages(command).stream()
                .takeWhile(stage -> Set.of("$skip", "$limit", "$project").contains(PipelineShape.nameOf(stage)))
                .toList();
        boolean writesOne = verb(command)
                .filter(verb -> verb.updates() && !command.isTrue("multi"))
                .isPresent();
        return new OperationRun.Page(
                command.numberOr(0, "skip")
                        + stages.stream()
                                .mapToDouble(stage -> stage.numberOr(0, "$skip"))
                                .sum(),
                writesOne
                        ? 1
                        : stages.stream()
                                .flatMapToDouble(stage -> stage.optional("$limit").stream())
                                .findFirst()
                                .orElse(Math.abs(command.numberOr(0, "limit"))),
                command.numberOr(command.numberOr(0, "cursor", "batchSize"), "batchSize"));
    }

    /** The comparisons of each path in a filter, with their values. */
    public static Map<String, BsonDocument> comparisons(BsonDocument filter) {
        return new FilterShape(filter).comparisons;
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
        return orders(sort);
    }

    static List<Shape.Order> orders(Reply sort) {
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
        List<Plan> scans = INDEX.matcher(summary)
                .results()
                .map(found -> Plan.along(Stream.of(found.group(1).split(", "))
                        .map(ShapeParser::field)
                        .toList()))
                .distinct()
                .limit(MAX_INDEXES)
                .toList();
        if (scans.size() == 1) {
            return scans.get(0);
        }
        Matcher stage = STAGE.matcher(summary);
        // The look-up by _id has another name from 8.0 on, and is the same plan.
        if (summary.equals("IDHACK")) {
            return Plan.along(List.of(new Index.Field("_id", "1")));
        }
        String text = scans.stream().map(Plan::text).sorted().collect(joining(", "));
        return new Plan(Plan.Kind.OTHER, List.of(), text.isEmpty() && stage.lookingAt() ? stage.group() : text);
    }

    private static Index.Field field(String part) {
        int colon = part.lastIndexOf(": ");
        String kind = colon < 0 ? "1" : part.substring(colon + 2).replace("\"", "");
        return new Index.Field(
                FieldPaths.shortened(colon < 0 ? part : part.substring(0, colon)),
                kind.matches("-?[\\d.]+") ? (kind.startsWith("-") ? "-1" : "1") : FieldPaths.shortened(kind));
    }
}
