package io.mongowatch.model.operation;

import io.mongowatch.model.collection.Index;
import java.util.List;

/**
 * How the server looked for an operation's documents.
 *
 * @param key that of the index, if it walked exactly one
 * @param text as a person reads it, with its paths quoted as in a shape
 */
public record Plan(Kind kind, List<Index.Field> key, String text) {
    public static final Plan UNKNOWN = new Plan(Kind.UNKNOWN, List.of(), "");
    public static final Plan COLLECTION_SCAN = new Plan(Kind.COLLECTION_SCAN, List.of(), "COLLSCAN");

    /** An operation that is caught before it has been planned has no plan yet, and an insert never has one. */
    public enum Kind {
        COLLECTION_SCAN,
        INDEX,
        OTHER,
        UNKNOWN
    }

    public static Plan along(List<Index.Field> key) {
        return new Plan(Kind.INDEX, key, "IXSCAN " + Index.pattern(key));
    }

    public boolean isKnown() {
        return kind != Kind.UNKNOWN;
    }

    /** The paths of its index. */
    public List<String> index() {
        return key.stream().map(Index.Field::path).toList();
    }

    /** Whether a better index would narrow the search. That is common, and matters only if much is examined. */
    public boolean couldBeNarrowed(Shape shape) {
        if (kind == Kind.COLLECTION_SCAN) {
            return shape.filtered() || !shape.sort().isEmpty();
        }
        if (kind != Kind.INDEX
                || shape.equality().contains("_id")
                || key.stream().anyMatch(Index.Field::isSpecial)) {
            return false;
        }
        List<String> index = index();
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
