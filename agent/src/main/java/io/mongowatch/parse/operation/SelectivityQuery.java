package io.mongowatch.parse.operation;

import static io.mongowatch.parse.Bson.array;
import static io.mongowatch.parse.Bson.doc;

import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.operation.IndexCheck;
import io.mongowatch.model.operation.Selectivity;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.collection.ArrayPaths;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;

/**
 * Has the server measure in a sample how far each shape's tests narrow a search. A thousand documents cannot show how
 * often one rare value occurs, but they hold half a million pairs, and the pairs that agree show it for all values.
 */
public final class SelectivityQuery {
    private static final int MAX_ELEMENTS = 20_000;

    /** From this share on, a path holds states, and a query is likely to ask for the same one each time. */
    private static final double FEW_VALUES = 0.1;

    private static final int TELLING_EXAMPLES = 4;
    private static final double UNUSUAL_FACTOR = 5;
    private static final int TELLING_COUNT = 5;
    private static final double UNKNOWN_RANGE = 0.1;
    private static final int UNKNOWN_LIST = 10;

    private final Selectivity.Find find;
    private final Map<Shape, Example> examples = new LinkedHashMap<>();
    private final List<String> paths;
    private final ArrayPaths arrays;

    /** The name of each facet, which is asked for once however many shapes need it. */
    private final Map<BsonArray, String> facets = new LinkedHashMap<>();

    /**
     * Some runs of a shape, the latest first.
     *
     * @param comparisons those of each run by path, with their values; none if no run was seen whole
     */
    public record Example(List<Map<String, BsonDocument>> comparisons, double limit) {
        private List<BsonDocument> testsOf(String path) {
            return comparisons.stream()
                    .flatMap(run -> Stream.ofNullable(run.get(path)))
                    .filter(tests -> !tests.isEmpty())
                    .toList();
        }
    }

    public SelectivityQuery(Selectivity.Find find, Function<Shape, Example> exampleOf) {
        this.find = find;
        find.shapes().forEach(shape -> examples.put(shape, exampleOf.apply(shape)));
        paths = find.shapes().stream()
                .flatMap(shape -> shape.paths().stream())
                .distinct()
                .toList();
        arrays = new ArrayPaths(paths);
    }

    /** The stages that follow the choice of documents. */
    public List<BsonDocument> stages() {
        paths.forEach(path -> facet(valuesOf(path)));
        examples.forEach((shape, example) -> {
            shape.paths().stream()
                    .flatMap(path -> matching(shape, path, example).stream())
                    .forEach(this::facet);
            together(shape).forEach(this::facet);
        });
        BsonDocument all = doc();
        facets.forEach((stages, name) -> all.append(name, stages));
        return arrays.stagesWith(all);
    }

    private String facet(BsonArray stages) {
        return facets.computeIfAbsent(stages, unused -> "f" + facets.size());
    }

    private static BsonArray valuesOf(String path) {
        List<BsonDocument> stages = new ArrayList<>();
        Stream.iterate(path, prefix -> !prefix.isEmpty(), FieldPaths::parent)
                .forEach(prefix -> stages.add(0, doc("$unwind", "$" + prefix)));
        stages.add(doc("$limit", MAX_ELEMENTS));
        stages.addAll(pairs(doc("v", "$" + path)));
        return array(stages.toArray());
    }

    private static Stream<BsonArray> together(Shape shape) {
        BsonDocument values = doc();
        shape.equality().stream()
                .filter(FieldPaths::isAddressable)
                .forEach(path -> values.putAll(doc("v" + values.size(), "$" + path)));
        return values.size() < 2
                ? Stream.empty()
                : Stream.of(array(pairs(values).toArray()));
    }

    private static List<BsonDocument> pairs(BsonDocument values) {
        return List.of(doc("$group", doc("_id", values, "n", doc("$sum", 1))), BsonDocument.parse("""
                        {$group: {_id: 0, n: {$sum: "$n"}, pairs: {$sum: {$multiply: ["$n", {$add: ["$n", -1]}]}},
                          bytes: {$sum: {$multiply: ["$n", {$add: [{$bsonSize: "$_id"}, -7]}]}}}}"""));
    }

    private static boolean isEquality(Shape shape, String path) {
        return shape.equality().contains(path)
                || shape.terms().branches().stream()
                        .anyMatch(branch -> branch.equality().contains(path));
    }

    /** Counts what any of the examples finds by an equality, or the latest by a range, since ranges overlap. */
    private static Optional<BsonArray> matching(Shape shape, String path, Example example) {
        List<BsonDocument> any = example.testsOf(path).stream()
                .distinct()
                .limit(isEquality(shape, path) ? Long.MAX_VALUE : 1)
                .map(tests -> doc(path, tests))
                .toList();
        return any.isEmpty() ? Optional.empty() : Optional.of(ArrayPaths.counting(doc("$or", any)));
    }

    /** Takes the one row, and the number of documents in the collection. */
    public Selectivity parse(long now, Reply found, double documents) {
        IndexCheck.Sample sample = arrays.parse(found);
        Reading reading = new Reading(found, Math.max(2, sample.documents()), Math.max(1, documents));
        Map<String, Selectivity.Values> values = new HashMap<>();
        paths.forEach(path -> values.put(path, reading.values(path)));
        Map<Shape, Selectivity.Estimate> estimates = new HashMap<>();
        examples.forEach((shape, example) -> {
            Map<String, Double> shares = new HashMap<>();
            shape.paths().forEach(path -> shares.put(path, reading.share(shape, path, example)));
            boolean hasArray = shape.equality().stream().anyMatch(sample.arrays()::contains);
            estimates.put(
                    shape,
                    new Selectivity.Estimate(
                            Map.copyOf(shares), hasArray ? 1 : reading.dependence(shape), example.limit()));
        });
        return new Selectivity(now, find, estimates, values, sample);
    }

    /** The server's answer. */
    private final class Reading {
        private final Reply found;
        private final double drawn;
        private final double documents;

        Reading(Reply found, double drawn, double documents) {
            this.found = found;
            this.drawn = drawn;
            this.documents = documents;
        }

        private Reply row(BsonArray stages) {
            return Reply.first(found.children(facet(stages)));
        }

        /** A value is in its own document, and in as many others as the pairs say. */
        private double shareOfOneValue(Reply row) {
            double pairs = Math.max(0.5, row.numberOr(0, "pairs"));
            return Math.min(1, 1 / documents + pairs / (Math.max(drawn, row.numberOr(0, "n")) * (drawn - 1)));
        }

        Selectivity.Values values(String path) {
            Reply row = row(valuesOf(path));
            double count = Math.max(1, row.numberOr(0, "n"));
            return new Selectivity.Values(
                    shareOfOneValue(row), row.numberOr(0, "bytes") / count, Math.max(1, count / drawn));
        }

        /**
         * One value says little of a query whose values vary, so that is taken to ask for each as often as it occurs.
         */
        double share(Shape shape, String path, Example example) {
            List<BsonDocument> runs = example.testsOf(path);
            Optional<Double> count = matching(shape, path, example)
                    .map(stages -> Math.max(0.5, row(stages).numberOr(0, "n")));
            if (!isEquality(shape, path)) {
                return count.map(known -> known / drawn).orElse(UNKNOWN_RANGE);
            }
            double listed = runs.stream()
                    .mapToDouble(tests ->
                            tests.isArray("$in") ? tests.getArray("$in").size() : 1)
                    .average()
                    .orElse(shape.text().contains(FieldPaths.written(path) + ": {$in") ? UNKNOWN_LIST : 1);
            double usual = Math.min(1, Math.max(1, listed) * values(path).share());
            long different = runs.stream().distinct().count();
            double seen = count.orElse(0.0) / drawn / Math.max(1, different);
            boolean measurable = count.isPresent() && Math.max(usual * drawn * different, count.get()) >= TELLING_COUNT;
            boolean constant = different == 1 && (runs.size() > 1 || usual >= FEW_VALUES);
            boolean unusual = different >= TELLING_EXAMPLES && Math.max(seen / usual, usual / seen) > UNUSUAL_FACTOR;
            return measurable && (constant || unusual) ? seen : usual;
        }

        double dependence(Shape shape) {
            double independent = shape.equality().stream()
                    .filter(FieldPaths::isAddressable)
                    .mapToDouble(path -> values(path).share())
                    .reduce(1, (first, second) -> first * second);
            return together(shape)
                    .map(this::row)
                    .filter(row -> row.numberOr(0, "pairs") >= 2 * TELLING_COUNT)
                    .mapToDouble(row -> Math.max(1, shareOfOneValue(row) / independent))
                    .findFirst()
                    .orElse(1);
        }
    }
}
