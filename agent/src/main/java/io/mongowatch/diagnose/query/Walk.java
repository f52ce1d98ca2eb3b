package io.mongowatch.diagnose.query;

import io.mongowatch.model.collection.Index;
import io.mongowatch.model.operation.Pitfall;
import io.mongowatch.model.operation.Selectivity;
import io.mongowatch.model.operation.Shape;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What one way of running a search is expected to examine.
 *
 * @param trial the work after which the planner's race between the plans would have seen enough of it
 * @param key that of the index; empty for a scan of the collection
 */
record Walk(double keys, double documents, double trial, List<Index.Field> key) {
    /** The race ends when a plan has given this many results. */
    private static final double TRIAL_RESULTS = 101;

    /** What any operation costs before it examines anything, in documents of a scan. */
    private static final double OVERHEAD = 200;

    /** In documents of a scan. One that is fetched through an index takes about twice as long. */
    double cost() {
        return OVERHEAD + (key.isEmpty() ? documents : 2 * documents + keys / 2);
    }

    /** The planner takes the plan that ends its race first, which is not always the cheapest. */
    static Walk winner(Walk one, Walk other) {
        int order = Double.compare(one.trial, other.trial);
        return order < 0 || (order == 0 && one.cost() <= other.cost()) ? one : other;
    }

    /** The branches of an {@code $or} together. */
    Walk plus(Walk other) {
        return new Walk(keys + other.keys, documents + other.documents, keys + other.keys, key);
    }

    /** The planner scans only if it has no index to try. */
    static Walk ofAll(Shape shape, Selectivity.Estimate estimate, double all) {
        double part = shape.sort().isEmpty() ? untilTheLimit(shape, estimate, all) : 1;
        return new Walk(0, all * part, Double.POSITIVE_INFINITY, List.of());
    }

    /** Empty if the planner would not try the index. */
    static Optional<Walk> along(List<Index.Field> key, Shape shape, Selectivity.Estimate estimate, double all) {
        List<String> paths = key.stream().map(Index.Field::path).toList();
        int fixed = (int) key.stream()
                .takeWhile(field -> !field.isSpecial() && shape.equality().contains(field.path()))
                .count();
        boolean ranged = fixed < key.size()
                && key.get(fixed).isOrdered()
                && shape.range().contains(paths.get(fixed));
        boolean sorts = gives(shape, key.subList(fixed, key.size()));
        if (fixed == 0 && !ranged && !sorts) {
            return Optional.empty();
        }
        boolean streams = sorts || shape.sort().stream().map(Shape.Order::path).allMatch(shape.equality()::contains);
        double part = streams ? untilTheLimit(shape, estimate, all) : 1;
        double keys = all * share(paths.subList(0, fixed + (ranged ? 1 : 0)), shape, estimate);
        double documents = fixed == 0 && !ranged ? all : all * share(paths, shape, estimate);
        double tried = streams ? Math.min(part, TRIAL_RESULTS / matches(shape, estimate, all)) : 1;
        return Optional.of(
                new Walk(Math.max(1, keys * part), Math.max(1, documents * part), Math.max(1, keys * tried), key));
    }

    /** Whether the fields after the equalities are in the order of the sort, or in its exact reverse. */
    private static boolean gives(Shape shape, List<Index.Field> rest) {
        List<Shape.Order> sort = shape.sort().stream()
                .filter(order -> !shape.equality().contains(order.path()))
                .toList();
        return !sort.isEmpty()
                && sort.size() <= rest.size()
                && IntStream.range(0, sort.size())
                        .allMatch(i -> rest.get(i).isOrdered()
                                && rest.get(i).path().equals(sort.get(i).path()))
                && IntStream.range(0, sort.size())
                                .mapToObj(i -> sort.get(i).ascending()
                                        == rest.get(i).kind().equals("1"))
                                .distinct()
                                .count()
                        == 1;
    }

    /** Where a part of the filter cannot be estimated, the limit may never be reached. */
    private static double untilTheLimit(Shape shape, Selectivity.Estimate estimate, double all) {
        boolean unknown = shape.has(Pitfall.UNANCHORED_REGEX)
                || shape.has(Pitfall.CASELESS_REGEX)
                || shape.has(Pitfall.COMPUTED_FILTER);
        if (estimate.limit() == 0 || unknown) {
            return 1;
        }
        double matches = matches(shape, estimate, all);
        return Math.min(1, estimate.limit() / (matches + 1));
    }

    private static double matches(Shape shape, Selectivity.Estimate estimate, double all) {
        double anyBranch = shape.terms().branches().isEmpty()
                ? 1
                : shape.terms().branches().stream()
                        .mapToDouble(branch ->
                                product(Stream.concat(branch.equality().stream(), branch.range().stream()), estimate))
                        .sum();
        return all * Math.min(1, anyBranch) * share(shape.paths(), shape, estimate);
    }

    /** The part of the documents that passes the shape's tests of these paths. */
    private static double share(List<String> paths, Shape shape, Selectivity.Estimate estimate) {
        double equal = product(paths.stream().filter(shape.equality()::contains), estimate);
        if (paths.containsAll(shape.equality())) {
            double narrowest = shape.equality().stream()
                    .mapToDouble(path -> estimate.shares().getOrDefault(path, 1.0))
                    .min()
                    .orElse(1);
            equal = Math.min(narrowest, equal * estimate.together());
        }
        return equal
                * product(
                        paths.stream()
                                .filter(path -> shape.range().contains(path)
                                        && !shape.equality().contains(path)),
                        estimate);
    }

    private static double product(Stream<String> paths, Selectivity.Estimate estimate) {
        return paths.mapToDouble(path -> estimate.shares().getOrDefault(path, 1.0))
                .reduce(1, (one, other) -> one * other);
    }
}
