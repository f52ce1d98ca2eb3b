package io.mongowatch.model.collection;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Judges whether each of a collection's indexes could be removed. The shard key is empty if it is not sharded. */
public record IndexRemoval(IndexUse use, List<String> shardKey, long nowMillis) {
    /** A weekly report must have had its turn. */
    public static final double IDLE_SECONDS = 7 * 86_400;

    private static final long FRESH_MILLIS = 300_000;

    /** What every advice to remove an index says, since a hint is the one use that no other index can take over. */
    public static final String HINT_WARNING = "A query that hints it fails once it is hidden or dropped, and hints in"
            + " quick queries or on secondaries are not seen, so search your code for hint, min and max.";

    public IndexVerdict verdict(Index index) {
        if (!index.differences().isEmpty() && !index.hasAny(Index.Trait.BUILDING)) {
            return IndexVerdict.INCONSISTENT;
        }
        if (index.duty(shardKey).isPresent()) {
            return IndexVerdict.NEEDED;
        }
        if (index.hasAny(Index.Trait.HINTED)) {
            return IndexVerdict.HINTED;
        }
        if (standsIn(index)) {
            return index.uses() > 0 ? IndexVerdict.USED : IndexVerdict.TOO_EARLY;
        }
        if (isLongIdle(index) && use.uncounted().isEmpty() && isFresh()) {
            return IndexVerdict.UNUSED;
        }
        if (replacement(index).isPresent() && isFresh()) {
            return IndexVerdict.REDUNDANT;
        }
        if (index.uses() > 0) {
            return IndexVerdict.USED;
        }
        return isLongIdle(index) || !use.uncounted().isEmpty() ? IndexVerdict.UNKNOWN : IndexVerdict.TOO_EARLY;
    }

    public boolean isFresh() {
        return nowMillis - use.atMillis() <= FRESH_MILLIS;
    }

    /**
     * The longest index that serves every query which this one does. One that may itself be called unused cannot, or
     * both would be dropped. A multikey one holds many keys for each document, and would be the slower.
     */
    public Optional<Index> replacement(Index index) {
        return use.indexes().stream()
                .filter(other -> use.knowsMultikey()
                        && other.isWhole()
                        && !other.hasAny(Index.Trait.MULTIKEY)
                        && (!isLongIdle(other) || other.duty(shardKey).isPresent() || standsIn(other))
                        && index.isReplacedBy(other.key(), other.collation(), shardKey))
                .max(Comparator.comparingInt(other -> other.key().size()));
    }

    /** Whether it takes the queries of a shorter index that has been hidden for less than a week. */
    public boolean standsIn(Index index) {
        return use.indexes().stream()
                .anyMatch(shorter -> shorter.hasAny(Index.Trait.HIDDEN)
                        && !isLongIdle(shorter)
                        && shorter.begins(index.key())
                        && index.isWhole()
                        && isLongIdle(index));
    }

    private static boolean isLongIdle(Index index) {
        return index.uses() == 0 && index.countedSeconds() >= IDLE_SECONDS;
    }
}
