package io.mongowatch.model.operation;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.Collation;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;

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
     * @param branches those of its first {@code $or}, each with only its own paths
     * @param joined whether it is what another collection's pipeline asks of this one
     */
    public record Terms(
            Collation collation,
            String hint,
            List<String> arrays,
            Set<Pitfall> pitfalls,
            List<Branch> branches,
            List<Join> joins,
            boolean joined) {
        public static final Terms NONE =
                new Terms(Collation.INHERITED, "", List.of(), Set.of(), List.of(), List.of(), false);
    }

    /** One alternative of an {@code $or}. */
    public record Branch(List<String> equality, List<String> range) {}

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

    /** The paths by which an index could narrow or order it, in any branch. */
    public List<String> paths() {
        Stream<List<String>> ofBranches =
                terms.branches().stream().flatMap(branch -> Stream.of(branch.equality(), branch.range()));
        return Stream.concat(Stream.of(equality, sort.stream().map(Order::path).toList(), range), ofBranches)
                .flatMap(List::stream)
                .filter(FieldPaths::isAddressable)
                .distinct()
                .toList();
    }

    /** What it has in common with every operation that the planner treats alike, whatever the verb. */
    public String search() {
        List<Pitfall> ofTheFilter = Stream.of(Pitfall.UNANCHORED_REGEX, Pitfall.CASELESS_REGEX, Pitfall.COMPUTED_FILTER)
                .filter(this::has)
                .toList();
        return List.of(
                        equality,
                        range,
                        sort,
                        terms.branches(),
                        terms.collation().json(),
                        terms.hint(),
                        ofTheFilter)
                .toString();
    }

    /** What each branch of its {@code $or} asks for, with the rest of the filter. Their results are sorted together. */
    public List<Shape> branches() {
        Terms plain = new Terms(terms.collation(), terms.hint(), terms.arrays(), Set.of(), List.of(), List.of(), false);
        return terms.branches().stream()
                .map(branch -> new Shape(
                        namespace,
                        verb,
                        text,
                        joined(equality, branch.equality()),
                        List.of(),
                        joined(range, branch.range()),
                        true,
                        List.of(),
                        plain))
                .toList();
    }

    private static List<String> joined(List<String> first, List<String> second) {
        return Stream.concat(first.stream(), second.stream()).distinct().toList();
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
                        List.of(),
                        true));
    }

    /** An estimate of the memory that keeping it costs. */
    public int sizeBytes() {
        return 320 + text.length() + 80 * (paths().size() + terms.joins().size());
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
