package io.mongowatch.ledger.query;

import io.mongowatch.model.Labelled;
import io.mongowatch.model.collection.Index;
import io.mongowatch.model.collection.IndexNames;
import io.mongowatch.model.collection.IndexUse;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One collection's indexes, and what has lately been done to them. */
public final class IndexLog {
    private static final int MAX_CHANGES = 24;
    private static final long KEPT_MILLIS = 1_800_000;

    private final List<Change> changes = new ArrayList<>();
    private @Nullable IndexUse known;
    private long sameNamesMillis;
    private boolean outdated;

    /** What can be done to an index. */
    public enum Act implements Labelled {
        CREATED,
        DROPPED,
        HIDDEN,
        UNHIDDEN;

        /** Whether queries have lost the index by it. */
        public boolean removes() {
            return this == DROPPED || this == HIDDEN;
        }
    }

    /** Something that was done between two moments. The index is as it was last seen, with its uses. */
    public record Change(Act act, Index index, long fromMillis, long untilMillis) {}

    void listed(IndexNames names) {
        IndexUse use = known;
        if (use != null) {
            boolean same = !use.lacksAnyOf(names)
                    && use.among(names).indexes().size() == use.indexes().size();
            outdated |= !same;
            sameNamesMillis = outdated || isBuilding() ? sameNamesMillis : names.atMillis();
        }
    }

    /** Returns what has changed since the last reading. */
    List<Change> read(IndexUse latest) {
        IndexUse before = known;
        if (before != null && latest.atMillis() < before.atMillis()) {
            return List.of();
        }
        known = latest;
        outdated = false;
        List<Change> found = before == null ? List.of() : compare(before, latest);
        sameNamesMillis = isBuilding() ? sameNamesMillis : latest.atMillis();
        changes.addAll(found);
        changes.removeIf(change -> latest.atMillis() - change.untilMillis() > KEPT_MILLIS);
        changes.subList(0, Math.max(0, changes.size() - MAX_CHANGES)).clear();
        return found;
    }

    private List<Change> compare(IndexUse before, IndexUse after) {
        List<Change> found = new ArrayList<>();
        long at = after.atMillis();
        ready(before)
                .filter(index ->
                        ready(after).noneMatch(other -> isSame(index, other)) && !index.hasAny(Index.Trait.HIDDEN))
                .forEach(index -> found.add(new Change(Act.DROPPED, index, sameNamesMillis, at)));
        ready(after).forEach(index -> {
            Optional<Index> old =
                    ready(before).filter(other -> isSame(index, other)).findFirst();
            boolean hidden = index.hasAny(Index.Trait.HIDDEN);
            if (old.isEmpty() && !hidden) {
                found.add(new Change(Act.CREATED, index, sameNamesMillis, at));
            } else if (old.isPresent() && old.get().hasAny(Index.Trait.HIDDEN) != hidden) {
                found.add(new Change(hidden ? Act.HIDDEN : Act.UNHIDDEN, old.get(), before.atMillis(), at));
            }
        });
        return found;
    }

    private static Stream<Index> ready(IndexUse use) {
        return use.indexes().stream().filter(index -> !index.hasAny(Index.Trait.BUILDING));
    }

    private static boolean isSame(Index one, Index other) {
        return one.name().equals(other.name()) && one.key().equals(other.key());
    }

    /** A shape has taken another plan, perhaps because an index was hidden. */
    void doubt() {
        outdated = true;
    }

    public boolean isBuilding() {
        return known != null && known.indexes().stream().anyMatch(index -> index.hasAny(Index.Trait.BUILDING));
    }

    /** Whether there is a sign that the indexes have changed since they were read. */
    public boolean isOutdated() {
        return outdated;
    }

    public Optional<IndexUse> known() {
        return Optional.ofNullable(known);
    }

    /** Those of the last half hour, oldest first. */
    public List<Change> changes() {
        return changes;
    }

    int sizeBytes() {
        return 128
                + (known == null ? 0 : known.sizeBytes())
                + changes.stream()
                        .mapToInt(change -> 48 + change.index().sizeBytes())
                        .sum();
    }
}
