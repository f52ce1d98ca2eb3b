package io.mongowatch.model.collection;

import io.mongowatch.model.Fact;
import io.mongowatch.model.Key;
import io.mongowatch.model.Labelled;
import io.mongowatch.model.Namespace;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The largest documents and the longest array among those documents of a collection that were looked at.
 *
 * @param largest largest first
 * @param longestArray empty if arrays were not measured; of length zero if there is none
 */
public record Extremes(
        long atMillis,
        @Override Namespace subject,
        Reach reach,
        double examined,
        List<Sized> largest,
        Optional<LongArray> longestArray)
        implements Fact {
    public static final int MAX_LISTED = 3;

    /** Which documents were looked at, from the least telling to the most. */
    public enum Reach implements Labelled {
        PART,
        SAMPLE,
        ALL
    }

    /** One document. Its key holds its {@code _id} at least, and is null if it is too long or redacted. */
    public record Sized(@Nullable Key key, double sizeBytes) {}

    /**
     * An array, by its dotted path, which has no positions.
     *
     * @param holder the {@code _id} of its document, unless that is too long
     * @param deeper whether some document was nested too deeply to be searched to the end
     */
    public record LongArray(
            String path, double length, @Nullable Key holder, boolean deeper) {
        public static final LongArray NONE = new LongArray("", 0);

        public LongArray(String path, double length) {
            this(path, length, null, false);
        }

        /** The longer of the two. */
        public LongArray or(LongArray other) {
            LongArray longer = other.length > length ? other : this;
            return new LongArray(longer.path, longer.length, longer.holder, deeper || other.deeper);
        }
    }

    /** These and another part of the same collection together. */
    public Extremes and(Extremes later, Reach together) {
        return new Extremes(
                later.atMillis,
                subject,
                together,
                examined + later.examined,
                largestOf(Stream.concat(largest.stream(), later.largest.stream())),
                Stream.concat(longestArray.stream(), later.longestArray.stream())
                        .reduce(LongArray::or));
    }

    public static List<Sized> largestOf(Stream<Sized> documents) {
        return documents
                .distinct()
                .sorted(Comparator.comparingDouble(document -> -document.sizeBytes()))
                .limit(MAX_LISTED)
                .toList();
    }

    @Override
    public boolean isKept() {
        return false;
    }
}
