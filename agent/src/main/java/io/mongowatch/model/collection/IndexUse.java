package io.mongowatch.model.collection;

import io.mongowatch.model.Fact;
import io.mongowatch.model.Namespace;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A collection's indexes, and how often queries have used each.
 *
 * @param uncounted why some member's uses are missing, as the end of a sentence; empty if every member was counted
 * @param knowsMultikey whether an index that lacks the trait is known to hold no arrays
 */
public record IndexUse(
        long atMillis, @Override Namespace subject, List<Index> indexes, String uncounted, boolean knowsMultikey)
        implements Fact {
    /** Whether the key of one index begins that of another. */
    public boolean hasPrefixes() {
        return indexes.stream().anyMatch(index -> indexes.stream().anyMatch(longer -> index.begins(longer.key())));
    }

    /** The collection's own collation, which its index on {@code _id} always has. */
    public Collation defaultCollation() {
        return indexes.stream()
                .filter(index -> index.name().equals("_id_"))
                .map(Index::collation)
                .findFirst()
                .orElse(Collation.SIMPLE);
    }

    /** The collation by which a query with this one compares. */
    public Collation effective(Collation given) {
        return given.equals(Collation.INHERITED) ? defaultCollation() : given;
    }

    public Set<String> names() {
        return indexes.stream().map(Index::name).collect(Collectors.toSet());
    }

    /** Whether a listing names an index that is not here. */
    public boolean lacksAnyOf(IndexNames present) {
        return !names().containsAll(present.names());
    }

    /** Without those that have been dropped since. The listing is the primaries', and has no clustered index. */
    public IndexUse among(IndexNames present) {
        List<Index> left = indexes.stream()
                .filter(index -> present.names().contains(index.name())
                        || !index.differences().isEmpty()
                        || (index.paths().equals(List.of("_id")) && index.hasAny(Index.Trait.UNIQUE)))
                .toList();
        return new IndexUse(atMillis, subject, left, uncounted, knowsMultikey);
    }

    @Override
    public boolean isKept() {
        return false;
    }

    @Override
    public int sizeBytes() {
        return 80
                + uncounted.length()
                + indexes.stream().mapToInt(Index::sizeBytes).sum();
    }
}
