package io.mongowatch.source.operation;

import static java.util.stream.Collectors.joining;

import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Printable;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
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
    private static final Pattern IDENTIFIER = Pattern.compile("[A-Za-z_$]\\w*");

    final Set<String> equality = new TreeSet<>();
    final Set<String> range = new TreeSet<>();
    final String text;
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

    static String name(String path) {
        return IDENTIFIER.matcher(path).matches() ? path : Printable.quoted(path, '"');
    }

    /** What is binding must hold for every match. The parts are sorted, so that their order makes no new shape. */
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
        List<String> operators = value.isRegularExpression()
                ? List.of("$regex")
                : value.isDocument()
                        ? value.asDocument().keySet().stream()
                                .filter(key -> EQUALITY.contains(key) || RANGE.contains(key) || UNINDEXED.contains(key))
                                .sorted()
                                .toList()
                        : List.of();
        if (binding && !path.endsWith("*")) {
            if (operators.isEmpty() || !Collections.disjoint(operators, EQUALITY)) {
                equality.add(path);
            } else if (!Collections.disjoint(operators, RANGE)) {
                range.add(path);
            }
        }
        return operators.isEmpty() || operators.equals(List.of("$eq"))
                ? "?"
                : operators.stream().map(operator -> operator + ": ?").collect(joining(", ", "{", "}"));
    }
}
