package io.mongowatch.lab.month;

import io.mongowatch.finding.Finding;
import io.mongowatch.model.Namespace;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A planted fault, as the judge knows it.
 *
 * @param kinds the kinds of finding that are about the fault itself; two episodes of any of them are one too many
 * @param namespace null for a fault of a shard
 * @param shards where it does its harm
 * @param effects the kinds of finding that it can truly bring about on those shards
 */
record Fault(
        String description,
        Set<String> kinds,
        @Nullable Namespace namespace,
        Set<String> shards,
        long startMillis,
        long endMillis,
        Set<String> effects) {
    /** A fault is found by the end of its last window, or not at all. */
    private static final long LATE_MILLIS = 10 * Days.MINUTE;
    /** An oplog that was flooded takes hours to cover its usual time again. */
    private static final long AFTERMATH_MILLIS = 2 * Days.HOUR;

    /** A fault of a collection, which does its harm on every shard that holds a part. */
    static Fault of(
            String description, Set<String> kinds, CollectionState collection, Plan.Span span, Set<String> effects) {
        Set<String> shards =
                collection.parts.stream().map(part -> part.shard.name).collect(Collectors.toSet());
        return new Fault(description, kinds, collection.namespace, shards, span.from(), span.until(), effects);
    }

    boolean isShownBy(Finding finding) {
        return kinds.contains(finding.kind())
                && (namespace == null
                        ? shards.contains(finding.diagnosis().shard())
                        : namespace.equals(finding.diagnosis().namespace()))
                && wasDetectedWithin(LATE_MILLIS, finding);
    }

    boolean explains(Finding finding) {
        Namespace blamed = finding.diagnosis().namespace();
        return effects.contains(finding.kind())
                && shards.contains(finding.diagnosis().shard())
                && (blamed == null || namespace == null || blamed.equals(namespace))
                && wasDetectedWithin(AFTERMATH_MILLIS, finding);
    }

    private boolean wasDetectedWithin(long millisAfterEnd, Finding finding) {
        long detected = finding.episode().detectedAt().toEpochMilli();
        return detected >= startMillis - Days.SECOND && detected <= endMillis + millisAfterEnd;
    }

    @Override
    public String toString() {
        return description + " (" + (namespace == null ? "" : namespace + " on ")
                + String.join(", ", new TreeSet<>(shards)) + ", " + Days.format(startMillis) + " to "
                + Days.format(endMillis) + ")";
    }
}
