package io.mongowatch.model.operation;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.Collation;
import java.util.List;
import java.util.Set;
import java.util.UUID;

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
    private static final String ID_VERSION = "1";

    /**
     * What else decides which index can serve it.
     *
     * @param hint the index that it names, in a form that is only to be compared; empty if it names none
     * @param arrays the paths that its filter treats as arrays
     * @param joined whether it is what another collection's pipeline asks of this one
     */
    public record Terms(
            Collation collation,
            String hint,
            List<String> arrays,
            Set<Pitfall> pitfalls,
            List<Join> joins,
            boolean joined) {
        public static final Terms NONE = new Terms(Collation.INHERITED, "", List.of(), Set.of(), List.of(), false);
    }

    /**
     * A search in another collection of the database, made for each document of a pipeline.
     *
     * @param stage its name, such as {@code $lookup}
     * @param byExpression whether it must be rewritten before an index on those paths can serve it
     */
    public record Join(String stage, String collection, List<String> equality, boolean byExpression) {}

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

    /**
     * The same on every member, server version and run of the agent. It is stored, so a change in how a shape is
     * written needs a new {@link #ID_VERSION}.
     */
    public String id() {
        String whole = String.join("\0", ID_VERSION, namespace.toString(), text);
        return UUID.nameUUIDFromBytes(whole.getBytes(UTF_8))
                .toString()
                .replace("-", "")
                .substring(16);
    }

    public boolean has(Pitfall pitfall) {
        return terms.pitfalls().contains(pitfall);
    }

    /** What one of its joins asks of the other collection. It keeps the text of the whole operation. */
    public Shape across(Join join) {
        return new Shape(
                new Namespace(namespace.database(), join.collection()),
                Verb.AGGREGATE,
                text,
                join.equality(),
                List.of(),
                List.of(),
                true,
                List.of(),
                new Terms(
                        terms.collation(),
                        "",
                        List.of(),
                        join.byExpression() ? Set.of(Pitfall.JOIN_BY_EXPRESSION) : Set.of(),
                        List.of(),
                        true));
    }

    /** Whether it could be what changes a top-level field. An empty name stands for any. */
    public boolean mayUpdate(String field) {
        return verb.updates() && (field.isEmpty() || written.isEmpty() || written.contains(field));
    }

    /** Whether mongos must send it to every shard of a collection with this key. A range is taken to be narrow. */
    public boolean scattersOn(String firstKeyField, boolean hashed) {
        return verb != Verb.INSERT && !equality.contains(firstKeyField) && (hashed || !range.contains(firstKeyField));
    }
}
