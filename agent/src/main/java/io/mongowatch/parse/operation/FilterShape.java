package io.mongowatch.parse.operation;

import static java.util.stream.Collectors.joining;

import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Printable;
import io.mongowatch.parse.Reply;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** Takes the values out of a filter, and notes how each path is tested. */
final class FilterShape {
    private static final int MAX_PATHS = 16;
    private static final int MAX_DEPTH = 3;
    private static final int MAX_NAME = 100;
    private static final Set<String> EQUALITY = Set.of("$eq", "$in", "$all");
    private static final Set<String> RANGE =
            Set.of("$gt", "$gte", "$lt", "$lte", "$ne", "$nin", "$regex", "$exists", "$type", "$not");
    private static final Set<String> UNINDEXED =
            Set.of("$size", "$mod", "$elemMatch", "$near", "$nearSphere", "$geoWithin", "$geoIntersects");
    private static final Set<String> OF_ARRAYS = Set.of("$all", "$size", "$elemMatch");
    private static final Set<String> COMPUTED = Set.of("$expr", "$where", "$jsonSchema");
    private static final Pattern IDENTIFIER = Pattern.compile("[A-Za-z_$]\\w*");

    final Set<String> equality = new TreeSet<>();
    final Set<String> range = new TreeSet<>();
    final Set<String> arrays = new TreeSet<>();
    final String text;
    boolean computed;
    private int paths;

    FilterShape(BsonDocument filter) {
        text = describe(filter, 0, true);
        range.removeAll(equality);
    }

    boolean testsAnyPath() {
        return paths > 0;
    }

    /** The path, with {@code *} from the first later segment that cannot be a field's name. */
    static String general(String path) {
        String plain = path.length() > MAX_NAME ? "" : FieldPaths.plainPrefix(path);
        String kept = plain.isEmpty() ? FieldPaths.root(path) : plain;
        return kept.length() > MAX_NAME ? "*" : kept.equals(path) ? path : kept + ".*";
    }

    /** Quotes any name that could be a user's map key, because redaction masks only quoted names. */
    static String name(String path) {
        boolean bare = path.startsWith("$") || FieldPaths.sayable(path).equals(path);
        return bare && IDENTIFIER.matcher(path).matches() ? path : Printable.quoted(path, '"');
    }

    /**
     * A filter is binding if every match must pass it, unlike a branch of {@code $or}. The parts are sorted, so that
     * their order makes no new shape.
     */
    private String describe(BsonDocument filter, int depth, boolean binding) {
        Set<String> parts = new TreeSet<>();
        for (Map.Entry<String, BsonValue> entry : filter.entrySet()) {
            String key = entry.getKey();
            if (paths >= MAX_PATHS || parts.size() >= MAX_PATHS) {
                break;
            }
            if (Set.of("$and", "$or", "$nor").contains(key)) {
                parts.add(key + ": " + branches(entry.getValue(), depth, binding && key.equals("$and")));
            } else if (!key.startsWith("$")) {
                paths++;
                parts.add(name(general(key)) + ": " + test(general(key), entry.getValue(), binding));
            } else if (!key.equals("$comment")) {
                computed |= COMPUTED.contains(key);
                parts.add(name(general(key)) + ": ?");
            }
        }
        return "{" + String.join(", ", parts) + "}";
    }

    private String branches(BsonValue branches, int depth, boolean binding) {
        if (!branches.isArray() || depth >= MAX_DEPTH) {
            return "?";
        }
        return branches.asArray().stream()
                .filter(BsonValue::isDocument)
                .limit(MAX_PATHS)
                .map(branch -> describe(branch.asDocument(), depth + 1, binding))
                .filter(branch -> !branch.equals("{}"))
                .distinct()
                .sorted()
                .collect(joining(", ", "[", "]"));
    }

    private String test(String path, BsonValue value, boolean binding) {
        if (binding) {
            bind(path, value, 0);
        }
        List<String> operators = operators(value);
        return operators.isEmpty() || operators.equals(List.of("$eq"))
                ? "?"
                : operators.stream().map(operator -> operator + ": ?").collect(joining(", ", "{", "}"));
    }

    private static List<String> operators(BsonValue value) {
        if (value.isRegularExpression()) {
            return List.of("$regex");
        }
        return value.isDocument()
                ? value.asDocument().keySet().stream()
                        .filter(key -> EQUALITY.contains(key) || RANGE.contains(key) || UNINDEXED.contains(key))
                        .sorted()
                        .toList()
                : List.of();
    }

    /** Notes whether a binding test of a path is by equality or by range, and whether it implies an array. */
    private void bind(String path, BsonValue value, int depth) {
        if (path.endsWith("*") || equality.size() + range.size() >= MAX_PATHS || arrays.size() >= MAX_PATHS) {
            return;
        }
        List<String> operators = operators(value);
        if (value.isArray() || !Collections.disjoint(operators, OF_ARRAYS)) {
            arrays.add(path);
        }
        Reply tests = new Reply(value.isDocument() ? value.asDocument() : new BsonDocument());
        List<Reply> elements = Stream.concat(Stream.of(tests), tests.children("$all").stream())
                .filter(test -> test.has("$elemMatch"))
                .map(test -> test.child("$elemMatch"))
                .toList();
        if (!elements.isEmpty()) {
            elements.stream().filter(element -> depth < MAX_DEPTH).forEach(test -> bindElement(path, test, depth + 1));
        } else if (operators.isEmpty() || !Collections.disjoint(operators, EQUALITY)) {
            equality.add(path);
        } else if (!Collections.disjoint(operators, RANGE)) {
            range.add(path);
        }
    }

    /** An {@code $elemMatch} tests the elements themselves, or their fields. An index on those paths serves it. */
    private void bindElement(String array, Reply tests, int depth) {
        if (!operators(tests.bson()).isEmpty()) {
            bind(array, tests.bson(), depth);
        }
        tests.bson().forEach((name, test) -> {
            if (!name.startsWith("$")) {
                bind(general(array + "." + name), test, depth);
            }
        });
        tests.children("$and").stream()
                .filter(part -> depth < MAX_DEPTH)
                .forEach(part -> bindElement(array, part, depth + 1));
    }
}
