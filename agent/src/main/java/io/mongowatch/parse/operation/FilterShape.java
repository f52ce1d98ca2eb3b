package io.mongowatch.parse.operation;

import static java.util.stream.Collectors.joining;

import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.operation.Pitfall;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.parse.Reply;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** Takes the values out of a filter, and notes how each path is tested. */
final class FilterShape {
    private static final int MAX_PATHS = 16;
    private static final int MAX_DEPTH = 3;
    private static final int MAX_NAME = 100;
    private static final Set<String> COMPUTED = Set.of("$expr", "$where", "$jsonSchema");

    final Set<String> equality = new TreeSet<>();
    final Set<String> range = new TreeSet<>();
    final Set<String> arrays = new TreeSet<>();
    final Set<Pitfall> pitfalls = EnumSet.noneOf(Pitfall.class);
    final List<Shape.Branch> branches = new ArrayList<>();

    /** The comparisons of each path with their values, in whichever branch tests it first. */
    final Map<String, BsonDocument> comparisons = new HashMap<>();

    final String text;
    private int paths;

    FilterShape(BsonDocument filter) {
        this(filter, 0);
    }

    /** The parts are sorted, and an {@code $and} is spread among them, so that one filter has one shape. */
    private FilterShape(BsonDocument filter, int depth) {
        Map<String, Set<String>> tests = new TreeMap<>();
        Set<String> parts = new TreeSet<>();
        conjuncts(filter, depth).limit(4 * MAX_PATHS).forEach(entry -> {
            String key = entry.getKey();
            if (tests.size() + parts.size() >= MAX_PATHS || key.equals("$comment")) {
                return;
            }
            if (key.equals("$or") || key.equals("$nor")) {
                parts.add(key + ": " + alternatives(entry.getValue(), depth, key.equals("$or")));
            } else if (key.startsWith("$")) {
                parts.add(name(key) + ": ?");
                if (COMPUTED.contains(key)) {
                    pitfalls.add(Pitfall.COMPUTED_FILTER);
                }
            } else {
                PathTest test = new PathTest(entry.getValue());
                tests.computeIfAbsent(name(key), unused -> new TreeSet<>()).addAll(test.parts());
                bind(general(key), test, depth);
                paths++;
            }
        });
        tests.forEach((name, all) -> parts.add(name + ": " + PathTest.text(all)));
        text = "{" + String.join(", ", parts) + "}";
        range.removeAll(equality);
    }

    private static Stream<Map.Entry<String, BsonValue>> conjuncts(BsonDocument filter, int depth) {
        return filter.entrySet().stream()
                .flatMap(entry ->
                        entry.getKey().equals("$and") && entry.getValue().isArray() && depth < 2 * MAX_DEPTH
                                ? new Reply(filter)
                                        .children("$and").stream().flatMap(part -> conjuncts(part.bson(), depth + 1))
                                : Stream.of(entry));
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

    /** The same as a shape shows it. */
    static String name(String path) {
        return FieldPaths.written(general(path));
    }

    private String alternatives(BsonValue given, int depth, boolean isOr) {
        if (!given.isArray() || depth >= MAX_DEPTH) {
            return "?";
        }
        Map<String, FilterShape> all = new TreeMap<>();
        given.asArray().stream()
                .filter(BsonValue::isDocument)
                .limit(MAX_PATHS)
                .map(branch -> new FilterShape(branch.asDocument(), depth + 1))
                .filter(branch -> !branch.text.equals("{}"))
                .forEach(branch -> all.putIfAbsent(branch.text, branch));
        boolean isFirst = isOr && branches.isEmpty();
        for (FilterShape branch : all.values()) {
            paths += branch.paths;
            pitfalls.addAll(branch.pitfalls);
            if (isFirst) {
                branches.add(new Shape.Branch(List.copyOf(branch.equality), List.copyOf(branch.range)));
                arrays.addAll(branch.arrays);
                branch.comparisons.forEach(comparisons::putIfAbsent);
            }
        }
        return all.keySet().stream().collect(joining(", ", "[", "]"));
    }

    /** Notes whether a path is tested by equality or by range, and whether that implies an array. */
    private void bind(String path, PathTest test, int depth) {
        test.pitfall().ifPresent(pitfalls::add);
        if (path.endsWith("*") || equality.size() + range.size() >= MAX_PATHS || arrays.size() >= MAX_PATHS) {
            return;
        }
        if (test.impliesAnArray()) {
            arrays.add(path);
        }
        List<Reply> elements = test.elements();
        if (!elements.isEmpty()) {
            elements.stream().filter(element -> depth < MAX_DEPTH).forEach(each -> bindElement(path, each, depth + 1));
        } else if (test.isEquality() || test.isRange()) {
            (test.isEquality() ? equality : range).add(path);
            comparisons.computeIfAbsent(path, unused -> new BsonDocument()).putAll(test.comparisons());
        }
    }

    /** An {@code $elemMatch} tests the elements themselves, or their fields. An index on those paths serves it. */
    private void bindElement(String array, Reply tests, int depth) {
        PathTest own = new PathTest(tests.bson());
        if (own.hasOperators()) {
            bind(array, own, depth);
        }
        conjuncts(tests.bson(), depth)
                .filter(entry -> !entry.getKey().startsWith("$"))
                .forEach(entry -> bind(general(array + "." + entry.getKey()), new PathTest(entry.getValue()), depth));
    }
}
