package io.mongowatch.model.operation;

import java.util.List;

/**
 * How the server looked for an operation's documents.
 *
 * @param index the paths of the index, if it walked exactly one
 */
public record Plan(Kind kind, List<String> index) {
    public static final Plan UNKNOWN = new Plan(Kind.UNKNOWN, List.of());
    public static final Plan COLLECTION_SCAN = new Plan(Kind.COLLECTION_SCAN, List.of());

    /** An operation that is caught before it has been planned has no plan yet, and an insert never has one. */
    public enum Kind {
        COLLECTION_SCAN,
        INDEX,
        OTHER,
        UNKNOWN
    }

    /** Whether a better index would narrow the search. That is common, and matters only if much is examined. */
    public boolean couldBeNarrowed(Shape shape) {
        if (kind == Kind.COLLECTION_SCAN) {
            return shape.filtered() || !shape.sort().isEmpty();
        }
        if (kind != Kind.INDEX || shape.equality().contains("_id")) {
            return false;
        }
        int narrowed =
                (int) index.stream().takeWhile(shape.equality()::contains).count();
        List<String> rest = index.subList(narrowed, index.size());
        List<String> sorted = shape.sort().stream()
                .map(Shape.Order::path)
                .filter(path -> !shape.equality().contains(path))
                .toList();
        return narrowed < shape.equality().size()
                || !index.containsAll(shape.range())
                || !rest.stream().limit(sorted.size()).toList().equals(sorted);
    }
}
