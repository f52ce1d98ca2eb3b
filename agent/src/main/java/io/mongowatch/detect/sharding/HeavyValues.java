package io.mongowatch.detect.sharding;

import io.mongowatch.detect.Assessment;
import io.mongowatch.model.Answer;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.sharding.ShardedCollection;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The search for one collection's heavy shard-key values. A sample and the balancer's flags give suspects, and each
 * suspect is counted. It goes round again when the collection's size has changed.
 */
final class HeavyValues {
    private static final double IDLE_SECONDS = 1800;
    private static final double CHANGED_SECONDS = 15;
    /** Counting costs more in a larger collection, so a small change there is looked into less often. */
    private static final double DOCUMENTS_PER_SECOND = 10_000;

    private static final int MAX_FLAGS = 20;

    private final Map<Key, Boolean> suspects = new BoundedMap<>(40);
    private final Map<Key, Answer.ValueSize> sizes = new BoundedMap<>(40);
    /** For each flagged chunk that was looked into, a value in it. */
    private final Map<Key, Optional<Key>> contents = new BoundedMap<>(2 * MAX_FLAGS);

    private final Map<Probe, Long> askedMillis = new BoundedMap<>(100);
    private double totalBytes;
    private double bytesAtChange;
    private long changedMillis;

    void observe(Observation observation, ShardedCollection collection) {
        if (observation instanceof Answer.CommonValues common) {
            common.shares().forEach((value, share) -> {
                if (share * totalBytes >= collection.chunkSizeBytes()) {
                    suspects.put(value, true);
                }
            });
            askedMillis.put(new Probe.SampleKeys(collection.namespace()), Long.MAX_VALUE);
        } else if (observation instanceof Answer.RangeContent content
                && collection.flagged().stream().anyMatch(chunk -> chunk.min().equals(content.min()))) {
            contents.put(content.min(), Optional.ofNullable(content.value()));
            if (content.value() != null) {
                suspects.put(content.value(), true);
            }
        } else if (observation instanceof Answer.ValueSize size) {
            sizes.put(size.value(), size);
            askedMillis.put(new Probe.MeasureValue(collection.namespace(), size.value()), Long.MAX_VALUE);
        }
    }

    /** The next probe to send, if one is due. One that got no answer is due again after a pause. */
    Optional<Probe> next(ShardedCollection collection, CollectionStats stats, Assessment round) {
        Namespace namespace = collection.namespace();
        totalBytes = stats.sum(CollectionStats.Part::ownedBytes);
        if (round.secondsSince(changedMillis) > restSeconds(collection, stats)) {
            bytesAtChange = totalBytes;
            changedMillis = round.now;
            askedMillis.clear();
        }
        boolean roomForOne =
                stats.shards().values().stream().anyMatch(part -> part.ownedBytes() > 2 * collection.chunkSizeBytes());
        Stream<Probe> peeks = collection.flagged().stream()
                .limit(MAX_FLAGS)
                .map(chunk -> new Probe.PeekRange(namespace, chunk.min(), chunk.max()));
        Optional<Probe> due = Stream.of(
                        suspects.keySet().stream().<Probe>map(value -> new Probe.MeasureValue(namespace, value)),
                        peeks,
                        Stream.<Probe>of(new Probe.SampleKeys(namespace)).filter(sample -> roomForOne))
                .flatMap(probes -> probes)
                .filter(probe -> isDue(probe, round))
                .findFirst();
        due.ifPresent(probe -> askedMillis.put(probe, round.now));
        return due;
    }

    private double restSeconds(ShardedCollection collection, CollectionStats stats) {
        double change = Math.abs(totalBytes - bytesAtChange);
        if (change <= collection.chunkSizeBytes()) {
            return IDLE_SECONDS;
        }
        return change > bytesAtChange / 10
                ? CHANGED_SECONDS
                : Math.min(
                        IDLE_SECONDS,
                        2 * CHANGED_SECONDS + stats.sum(CollectionStats.Part::documents) / DOCUMENTS_PER_SECOND);
    }

    private boolean isDue(Probe probe, Assessment round) {
        Long asked = askedMillis.get(probe);
        return asked == null
                || (round.secondsSince(asked) > 2 * CHANGED_SECONDS
                        && !(probe instanceof Probe.PeekRange range && contents.containsKey(range.min())));
    }

    Collection<Answer.ValueSize> measured() {
        return List.copyOf(sizes.values());
    }

    /** The size of the value found in a flagged chunk: zero if it is empty, and NaN until that is known. */
    double bytesIn(ShardedCollection.Chunk flagged) {
        Optional<Key> content = contents.get(flagged.min());
        return content == null
                ? Double.NaN
                : content.map(value -> Optional.ofNullable(sizes.get(value))
                                .map(Answer.ValueSize::sizeBytes)
                                .orElse(Double.NaN))
                        .orElse(0.0);
    }
}
