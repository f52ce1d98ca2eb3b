package io.mongowatch.parse.collection;

import static io.mongowatch.parse.Bson.doc;
import static java.util.stream.Collectors.joining;

import io.mongowatch.model.collection.Collation;
import io.mongowatch.model.collection.Index;
import io.mongowatch.model.collection.IndexUse;
import io.mongowatch.parse.IndexTerms;
import io.mongowatch.parse.Reply;
import java.util.Collection;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/** The pipelines that describe a collection's indexes, and the meaning of their rows. */
public final class IndexParser {
    /** A partial index's filter holds values, so only a hash of it leaves the server. */
    private static final BsonDocument FIELDS = BsonDocument.parse("""
            {$project: {shard: 1, host: 1, building: 1, uses: "$accesses.ops",
              countedMillis: {$subtract: ["$$NOW", "$accesses.since"]},
              spec: {$mergeObjects: ["$spec", {name: {$substrCP: ["$name", 0, %d]}, key: "$key",
                partialFilterExpression: {$cond: ["$spec.partialFilterExpression",
                  {$toHashedIndexKey: "$spec.partialFilterExpression"}, "$$REMOVE"]}}]}}}""".formatted(Index.MAX_NAME));

    private static final BsonDocument MULTIKEY = BsonDocument.parse("""
            {$project: {_id: 0, indexes: {$map: {input: "$md.indexes",
              in: {name: {$substrCP: ["$$this.spec.name", 0, %d]}, multikey: "$$this.multikey"}}}}}
            """.formatted(Index.MAX_NAME));

    public static final List<BsonDocument> STAGES = List.of(doc("$indexStats", doc()), FIELDS);

    /** Only the catalog says which indexes are multikey. */
    public static final List<BsonDocument> CATALOG_STAGES = List.of(doc("$listCatalog", doc()), MULTIKEY);

    private static final int MAX_NAMED = 3;

    private IndexParser() {}

    /** One member's rows, one for each of its indexes. The shard is empty unless the cluster is sharded. */
    public record Copy(String shard, String host, List<Reply> rows) {
        Optional<Reply> row(String name) {
            return rows.stream().filter(row -> name(row).equals(name)).findFirst();
        }
    }

    /** What must be the same in every copy of an index. */
    private record Definition(
            List<Index.Field> key, Set<Index.Trait> traits, Collation collation, OptionalDouble expiry, String rest) {}

    public static String name(Reply row) {
        return row.text("spec", "name");
    }

    /** Gives the rows of {@code listIndexes} the form of those of {@link #STAGES}, with nothing counted. */
    public static List<Reply> uncounted(List<Reply> listed) {
        return listed.stream()
                .map(spec -> new Reply(doc("spec", spec.bson(), "uses", 0, "countedMillis", 0)))
                .toList();
    }

    /** Marks those that are multikey on any shard. It is left as it is unless the catalog speaks of every index. */
    public static IndexUse withMultikey(IndexUse use, List<Reply> catalog) {
        Map<String, Boolean> multikey = catalog.stream()
                .flatMap(row -> row.children("indexes").stream())
                .filter(index -> index.has("multikey"))
                .collect(Collectors.toMap(
                        index -> index.text("name"), index -> index.isTrue("multikey"), Boolean::logicalOr));
        if (!use.indexes().stream()
                .allMatch(index -> index.key().size() < 2 || !index.isWhole() || multikey.containsKey(index.name()))) {
            return use;
        }
        List<Index> marked = use.indexes().stream()
                .map(index -> multikey.getOrDefault(index.name(), false) ? index.with(Index.Trait.MULTIKEY) : index)
                .toList();
        return new IndexUse(use.atMillis(), use.subject(), marked, use.uncounted(), true);
    }

    public static List<Index> parse(Collection<Copy> copies) {
        return copies.stream()
                .flatMap(copy -> copy.rows().stream())
                .map(IndexParser::name)
                .distinct()
                .sorted()
                .map(name -> index(name, copies))
                .toList();
    }

    private static Index index(String name, Collection<Copy> copies) {
        List<Reply> rows =
                copies.stream().flatMap(copy -> copy.row(name).stream()).toList();
        Definition first = definition(rows.get(0));
        Set<Index.Trait> traits = EnumSet.noneOf(Index.Trait.class);
        rows.forEach(row -> traits.addAll(definition(row).traits()));
        if (rows.stream().anyMatch(row -> row.isTrue("building"))) {
            traits.add(Index.Trait.BUILDING);
        }
        double countedMillis = rows.stream()
                .mapToDouble(row -> row.number("countedMillis"))
                .min()
                .orElseThrow();
        return new Index(
                name.intern(),
                first.key(),
                Set.copyOf(traits),
                first.collation(),
                differences(name, first, copies),
                rows.stream().mapToDouble(row -> row.number("uses")).sum(),
                Math.max(0, countedMillis) / 1000);
    }

    private static String differences(String name, Definition first, Collection<Copy> copies) {
        Predicate<Copy> lacks = copy -> copy.row(name).isEmpty();
        Predicate<Copy> agrees =
                copy -> copy.row(name).map(IndexParser::definition).equals(Optional.of(first));
        if (copies.stream().anyMatch(lacks)) {
            return "it is missing on " + places(copies, lacks);
        }
        return copies.stream().allMatch(agrees)
                ? ""
                : "its key or options on " + places(copies, agrees.negate()) + " differ from those on "
                        + places(copies, agrees);
    }

    /** Names a shard where all its members are meant, and otherwise the members. */
    private static String places(Collection<Copy> copies, Predicate<Copy> meant) {
        List<String> names = copies.stream()
                .filter(meant)
                .map(copy -> !copy.shard().isEmpty()
                                && copies.stream()
                                        .filter(other -> other.shard().equals(copy.shard()))
                                        .allMatch(meant)
                        ? copy.shard()
                        : copy.host())
                .distinct()
                .sorted()
                .toList();
        return names.stream().limit(MAX_NAMED).collect(joining(", "))
                + (names.size() > MAX_NAMED ? " and " + (names.size() - MAX_NAMED) + " more" : "");
    }

    private static Definition definition(Reply row) {
        Reply spec = row.child("spec");
        Map<Index.Trait, Boolean> traits = Map.of(
                Index.Trait.UNIQUE, isSet(spec, "unique") || isSet(spec, "prepareUnique"),
                Index.Trait.TTL, spec.has("expireAfterSeconds"),
                Index.Trait.SPARSE, isSet(spec, "sparse"),
                Index.Trait.PARTIAL, spec.has("partialFilterExpression"),
                Index.Trait.HIDDEN, isSet(spec, "hidden"));
        Collation collation = IndexTerms.collation(spec.child("collation"));
        return new Definition(
                IndexTerms.key(spec.child("key")),
                traits.entrySet().stream()
                        .filter(Map.Entry::getValue)
                        .map(Map.Entry::getKey)
                        .collect(Collectors.toSet()),
                // Some versions list the simple collation, and others leave it out.
                collation.equals(Collation.INHERITED) || collation.agreesWith(Collation.SIMPLE)
                        ? Collation.SIMPLE
                        : collation,
                spec.optional("expireAfterSeconds"),
                Stream.of("partialFilterExpression", "wildcardProjection", "weights")
                        .map(option -> String.valueOf(spec.value(option)))
                        .collect(joining()));
    }

    /** An old driver may have stored a flag as a number. */
    private static boolean isSet(Reply spec, String flag) {
        return spec.isTrue(flag) || spec.numberOr(0, flag) != 0;
    }
}
