package io.mongowatch.model.collection;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * The work done on each shard of a collection between two readings of its statistics.
 *
 * @param fromMillis the time of the earlier reading; empty if there was none, and the counters are then taken whole
 * @param orphansChanged whether a migration or the range deleter was at work
 */
public record CollectionWork(
        CollectionStats stats, OptionalLong fromMillis, Map<String, Work> shards, boolean orphansChanged)
        implements Observation {
    /** Empty if a counter was reset, another member answered, or the server withholds the counters. */
    public static Optional<CollectionWork> between(@Nullable CollectionStats earlier, CollectionStats latest) {
        if (latest.isEncrypted()) {
            return Optional.empty();
        }
        Map<String, Work> done = new TreeMap<>();
        for (Map.Entry<String, CollectionStats.Part> entry : latest.shards().entrySet()) {
            CollectionStats.Part now = entry.getValue();
            CollectionStats.Part before =
                    earlier == null ? null : earlier.shards().get(entry.getKey());
            Work work = before == null ? now.work() : now.work().minus(before.work());
            if ((before != null && !before.host().equals(now.host())) || work.isNegative()) {
                return Optional.empty();
            }
            done.put(entry.getKey(), work);
        }
        return Optional.of(new CollectionWork(
                latest,
                earlier == null ? OptionalLong.empty() : OptionalLong.of(earlier.atMillis()),
                done,
                earlier != null
                        && earlier.sum(CollectionStats.Part::orphanBytes)
                                != latest.sum(CollectionStats.Part::orphanBytes)));
    }

    public Namespace namespace() {
        return stats.namespace();
    }

    public double sum(ToDoubleFunction<Work> measure) {
        return shards.values().stream().mapToDouble(measure).sum();
    }
}
