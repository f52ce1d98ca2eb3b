package io.mongowatch.model.collection;

import static java.util.stream.Collectors.joining;

import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Labelled;
import io.mongowatch.model.Printable;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One index, as all advice about indexes sees it.
 *
 * @param name cut to {@link #MAX_NAME} code points
 * @param differences how its copies differ between shards or members, as the end of a sentence; empty if they do not
 * @param uses on all the members that were counted
 * @param countedSeconds for how long all of those have been counting
 */
public record Index(
        String name,
        List<Field> key,
        Set<Trait> traits,
        Collation collation,
        String differences,
        double uses,
        double countedSeconds) {
    public static final int MAX_NAME = 200;

    /** MongoDB allows a collection no more. */
    public static final int MAX_IN_A_COLLECTION = 64;

    /** What an index does besides serving queries, or fails to do. */
    public enum Trait implements Labelled {
        /** It refuses duplicates, as one does from the moment that it is given {@code prepareUnique}. */
        UNIQUE,
        TTL,
        SPARSE,
        PARTIAL,
        HIDDEN,
        BUILDING,
        /** It holds a key for each element of an array. This is read only for an index that could replace another. */
        MULTIKEY,
        /** A query was seen to name it. */
        HINTED
    }

    /** One field of an index. The kind is {@code 1}, {@code -1} or a name such as {@code hashed}. */
    public record Field(String path, String kind) {
        public boolean isOrdered() {
            return (kind.equals("1") || kind.equals("-1")) && !path.endsWith("$**") && !path.endsWith("…");
        }

        private String writtenKind() {
            return kind.matches("-?1") ? kind : Printable.quoted(kind, '"');
        }

        /** Whether it serves text or proximity searches, which no other index can. */
        public boolean isSpecial() {
            return kind.equals("text") || kind.startsWith("2d");
        }
    }

    /** The name that the server gives to an index with this key. */
    public static String defaultName(List<Field> key) {
        return key.stream().map(field -> field.path() + "_" + field.kind()).collect(joining("_"));
    }

    /** A key as mongosh writes it. */
    public static String pattern(List<Field> key) {
        return key.stream()
                .map(field -> FieldPaths.written(field.path()) + ": " + field.writtenKind())
                .collect(joining(", ", "{", "}"));
    }

    /** The same as JSON, which is the first argument of {@code createIndex}. */
    public static String json(List<Field> key) {
        return key.stream()
                .map(field -> Printable.quoted(field.path(), '"') + ": " + field.writtenKind())
                .collect(joining(", ", "{", "}"));
    }

    /**
     * The second argument of {@code createIndex}; empty if it needs none. An index on the same key with other options
     * may have the default name, and the server would then refuse it.
     */
    public static String options(List<Field> key, Collation collation, Set<String> takenNames) {
        String name = freeName(key, takenNames);
        String options = Stream.of(
                        collation.equals(Collation.INHERITED) ? "" : "collation: " + collation.json(),
                        name.equals(defaultName(key)) ? "" : "name: " + Printable.quoted(name, '"'))
                .filter(option -> !option.isEmpty())
                .collect(joining(", "));
        return options.isEmpty() ? "" : "{" + options + "}";
    }

    /** The default name, or if that is taken another one that holds no map key. */
    public static String freeName(List<Field> key, Set<String> taken) {
        String usual = defaultName(key);
        String stem = FieldPaths.sayableIndex(usual).equals(usual) ? usual : "index";
        return Stream.concat(
                        Stream.of(usual),
                        IntStream.rangeClosed(2, taken.size() + 2).mapToObj(n -> stem + "_v" + n))
                .filter(name -> !taken.contains(name))
                .findFirst()
                .orElseThrow();
    }

    public List<String> paths() {
        return key.stream().map(Field::path).toList();
    }

    public boolean hasAny(Trait... wanted) {
        return Stream.of(wanted).anyMatch(traits::contains);
    }

    /** Why it must stay even if no query uses it, as the end of a sentence. The shard key may be empty. */
    public Optional<String> duty(List<String> shardKey) {
        if (name.equals("_id_") || hasAny(Trait.UNIQUE)) {
            return Optional.of("it keeps values unique");
        }
        if (hasAny(Trait.TTL)) {
            return Optional.of("it expires documents");
        }
        if (hasAny(Trait.BUILDING)) {
            return Optional.of("it is still being built");
        }
        if (!shardKey.isEmpty()
                && paths().stream().limit(shardKey.size()).toList().equals(shardKey)) {
            return Optional.of("it begins with the shard key");
        }
        if (paths().contains("__safeContent__")) {
            return Optional.of("Queryable Encryption depends on it");
        }
        return key.stream().anyMatch(Field::isSpecial)
                ? Optional.of("text and proximity searches fail without it, even while it is only hidden")
                : Optional.empty();
    }

    /** Whether it holds every document, on every shard, and the planner may choose it. */
    public boolean isWhole() {
        return differences.isEmpty() && !hasAny(Trait.SPARSE, Trait.PARTIAL, Trait.HIDDEN, Trait.BUILDING);
    }

    /** Whether a longer key begins with its own. An index is read in both directions, so a mirror image counts. */
    public boolean begins(List<Field> longer) {
        if (longer.size() <= key.size()
                || !Stream.concat(key.stream(), longer.stream()).allMatch(Field::isOrdered)) {
            return false;
        }
        boolean mirrored = !key.get(0).kind().equals(longer.get(0).kind());
        return IntStream.range(0, key.size())
                .allMatch(i -> key.get(i).path().equals(longer.get(i).path())
                        && key.get(i).kind().equals(longer.get(i).kind()) != mirrored);
    }

    /**
     * Whether a whole index with this key and collation, over no further array, would make it redundant. One that holds
     * only some documents never is, since it narrows a search in a way that the longer one cannot.
     */
    public boolean isReplacedBy(List<Field> longer, Collation ofLonger, List<String> shardKey) {
        return begins(longer)
                && collation.agreesWith(ofLonger)
                && differences.isEmpty()
                && !hasAny(Trait.SPARSE, Trait.PARTIAL, Trait.HINTED)
                && duty(shardKey).isEmpty();
    }

    public Index with(Trait trait) {
        Set<Trait> more = EnumSet.of(trait);
        more.addAll(traits);
        return new Index(name, key, Set.copyOf(more), collation, differences, uses, countedSeconds);
    }

    public int sizeBytes() {
        return 128
                + name.length()
                + differences.length()
                + (collation.equals(Collation.SIMPLE)
                        ? 0
                        : 100 * collation.settings().size())
                + key.stream().mapToInt(field -> 64 + field.path().length()).sum();
    }
}
