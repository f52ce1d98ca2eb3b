package io.mongowatch.model.collection;

import io.mongowatch.model.Fact;
import io.mongowatch.model.Labelled;
import io.mongowatch.model.Namespace;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A collection's indexes, and how often queries have used each. */
public record IndexUse(@Override Namespace subject, List<Index> indexes) implements Fact {
    /** What an index does besides serving queries, or fails to do. */
    public enum Trait implements Labelled {
        UNIQUE,
        TTL,
        SPARSE,
        PARTIAL,
        HIDDEN,
        BUILDING
    }

    /** One field of an index. The kind is {@code 1}, {@code -1} or a name such as {@code hashed}. */
    public record Field(String path, String kind) {
        boolean isOrdered() {
            return (kind.equals("1") || kind.equals("-1")) && !path.endsWith("$**");
        }
    }

    /**
     * One index.
     *
     * @param collation as JSON, or empty
     * @param uses on all the members that were asked
     * @param countedSeconds for how long all of those have been counting
     */
    public record Index(
            String name, List<Field> key, Set<Trait> traits, String collation, double uses, double countedSeconds) {
        private boolean hasAny(Trait... wanted) {
            return Stream.of(wanted).anyMatch(traits::contains);
        }

        /** Whether something other than queries depends on it. */
        private boolean hasDuty(List<String> shardKey) {
            List<String> paths = key.stream().map(Field::path).toList();
            return name.equals("_id_")
                    || hasAny(Trait.UNIQUE, Trait.TTL, Trait.BUILDING)
                    || (!shardKey.isEmpty()
                            && paths.size() >= shardKey.size()
                            && paths.subList(0, shardKey.size()).equals(shardKey));
        }

        /** An index can be read in both directions, so the longer one may also be the mirror image. */
        private boolean begins(Index longer) {
            if (longer.key.size() <= key.size()
                    || !longer.key.stream().allMatch(Field::isOrdered)
                    || !key.stream().allMatch(Field::isOrdered)) {
                return false;
            }
            boolean mirrored = !key.get(0).kind().equals(longer.key.get(0).kind());
            return IntStream.range(0, key.size())
                    .allMatch(i -> key.get(i).path().equals(longer.key.get(i).path())
                            && key.get(i).kind().equals(longer.key.get(i).kind()) != mirrored);
        }
    }

    /** Whether no query has used it and nothing else needs it. The shard key is empty for an unsharded collection. */
    public boolean isUnused(Index index, List<String> shardKey) {
        return index.uses() == 0 && !index.hasDuty(shardKey);
    }

    /** Another index that serves every query which this one does. One that is itself called unused cannot stand in, or both would be dropped. */
    public Optional<Index> covering(Index index, List<String> shardKey) {
        return indexes.stream()
                .filter(other -> !index.hasDuty(shardKey)
                        && !isUnused(other, shardKey)
                        && index.begins(other)
                        && index.collation().equals(other.collation())
                        && !other.hasAny(Trait.SPARSE, Trait.PARTIAL, Trait.HIDDEN, Trait.BUILDING))
                .findFirst();
    }

    /** Without those that have been dropped since. */
    public IndexUse among(IndexNames present) {
        return new IndexUse(
                subject,
                indexes.stream()
                        .filter(index -> present.names().contains(index.name()))
                        .toList());
    }

    @Override
    public boolean isKept() {
        return false;
    }

    @Override
    public int sizeBytes() {
        return 64
                + indexes.stream()
                        .mapToInt(index -> 112
                                + index.name().length()
                                + index.collation().length()
                                + index.key().stream()
                                        .mapToInt(field -> 64 + field.path().length())
                                        .sum())
                        .sum();
    }
}
