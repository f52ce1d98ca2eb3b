package io.mongowatch.model.operation;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.Collation;
import java.util.List;

/**
 * What an operation asks for, without its values. Its paths may still hold map keys, and have {@code *} for a segment
 * that is plainly one.
 *
 * @param text as a person reads it, such as {@code find {user_id: ?}}
 * @param equality the paths that every match must have one of a few values in
 * @param range those that are otherwise bounded
 * @param filtered whether any path is tested, if only in one branch of an {@code $or}
 * @param written the top-level fields that an update names; empty if it replaces the document or is a pipeline
 */
public record Shape(
        Namespace namespace,
        Verb verb,
        String text,
        List<String> equality,
        List<Order> sort,
        List<String> range,
        boolean filtered,
        List<String> written,
        Terms terms) {
    /**
     * What else decides which index can serve it.
     *
     * @param hint the index that it names, in a form that is only to be compared; empty if it names none
     * @param arrays the paths that its filter treats as arrays
     * @param computed whether its filter has a part that is worked out for each document, such as {@code $expr}
     */
    public record Terms(Collation collation, String hint, List<String> arrays, boolean computed) {
        public static final Terms NONE = new Terms(Collation.INHERITED, "", List.of(), false);
    }

    /** One with no further terms. */
    public Shape(
            Namespace namespace,
            Verb verb,
            String text,
            List<String> equality,
            List<Order> sort,
            List<String> range,
            boolean filtered,
            List<String> written) {
        this(namespace, verb, text, equality, sort, range, filtered, written, Terms.NONE);
    }

    /** The kinds of operation, under the server's names. */
    public enum Verb {
        FIND("find"),
        AGGREGATE("aggregate"),
        COUNT("count"),
        DISTINCT("distinct"),
        INSERT("insert"),
        UPDATE("update"),
        DELETE("delete"),
        FIND_AND_MODIFY("findAndModify");

        private final String word;

        Verb(String word) {
            this.word = word;
        }

        public String word() {
            return word;
        }

        public boolean updates() {
            return this == UPDATE || this == FIND_AND_MODIFY;
        }

        public boolean writes() {
            return updates() || this == INSERT || this == DELETE;
        }
    }

    /** One path of a sort or an index. */
    public record Order(String path, boolean ascending) {}

    /** Whether it could be what changes a top-level field. An empty name stands for any. */
    public boolean mayUpdate(String field) {
        return verb.updates() && (field.isEmpty() || written.isEmpty() || written.contains(field));
    }

    /** Whether mongos must send it to every shard of a collection with this key. A range is taken to be narrow. */
    public boolean scattersOn(String firstKeyField, boolean hashed) {
        return verb != Verb.INSERT && !equality.contains(firstKeyField) && (hashed || !range.contains(firstKeyField));
    }
}
