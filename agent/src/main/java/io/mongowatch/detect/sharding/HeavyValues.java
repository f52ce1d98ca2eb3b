package io.mongowatch.detect.sharding;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.sharding.ShardedCollection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The search for one collection's heavy shard-key values. A sample and the balancer's flags give suspects, and each
 * suspect is counted. It goes round again when the collection's size has changed.
 */
final class HeavyValues {
    static final int MAX_FLAGS = 20;

    private static final int MAX_SUSPECTS = 40;
    private static final double IDLE_SECONDS = 1800;
    private static final double CHANGED_SECONDS = 15;
    /** Counting costs more in a larger collection, so a small change there is looked into less often. */
    private static final double DOCUMENTS_PER_SECOND = 10_000;

    final List<String> keyFields;
    /** Each suspect, with its size once that has been counted. */
    private final Map<Key, Optional<Answer.ValueSize>> suspects = new LinkedHashMap<>();
    /** For each flagged chunk that was looked into, a value in it. */
    private final Map<Key, Optional<Key>> contents = new HashMap<>();

    private final Set<Probe> answeredThisPass = new HashSet<>();
    private boolean sampled;
    private double totalBytes;
    private double bytesAtPass;
    private long passMillis;

    HeavyValues(List<String> keyFields) {
        this.keyFields = keyFields;
    }

    int sizeBytes() {
        return 256
                + Stream.concat(suspects.keySet().stream(), contents.keySet().stream())
                        .mapToInt(key -> 256 + 3 * key.sizeBytes())
                        .sum();
    }

    /** When there are too many, the smallest that has been counted makes room. */
    void suspect(Key value) {
        if (suspects.size() >= MAX_SUSPECTS && !suspects.containsKey(value)) {
            measured().stream()
                    .min(Comparator.comparingDouble(Answer.ValueSize::sizeBytes))
                    .ifPresent(smallest -> {
                        suspects.remove(smallest.value());
                        answeredThisPass.remove(new Probe.MeasureValue(smallest.namespace(), smallest.value()));
                    });
        }
        if (suspects.size() < MAX_SUSPECTS) {
            suspects.putIfAbsent(value, Optional.empty());
        }
    }

    void take(Answer.CommonValues common, double chunkSizeBytes) {
        common.shares().forEach((value, share) -> {
            if (share * totalBytes >= chunkSizeBytes) {
                suspect(value);
            }
        });
        sampled = true;
        answeredThisPass.add(new Probe.SampleKeys(common.namespace()));
    }

    void take(Answer.RangeContent content, ShardedCollection collection) {
        if (peeks(collection).anyMatch(content.range()::equals)) {
            contents.put(content.range().min(), Optional.ofNullable(content.value()));
            Optional.ofNullable(content.value()).ifPresent(this::suspect);
            answeredThisPass.add(content.range());
        }
    }

    void take(Answer.ValueSize size) {
        if (suspects.replace(size.value(), Optional.of(size)) != null) {
            answeredThisPass.add(new Probe.MeasureValue(size.namespace(), size.value()));
        }
    }

    /** The probes that this pass still lacks the answers to. */
    List<Probe> wanted(ShardedCollection collection, CollectionStats stats, long now) {
        Namespace namespace = collection.namespace();
        totalBytes = stats.sum(CollectionStats.Part::ownedBytes);
        contents.keySet().retainAll(peeks(collection).map(Probe.PeekRange::min).toList());
        if ((now - passMillis) / 1000.0 > restSeconds(collection, stats)) {
            bytesAtPass = totalBytes;
            passMillis = now;
            answeredThisPass.clear();
        }
        return Stream.<Stream<? extends Probe>>of(
                        suspects.keySet().stream().map(value -> new Probe.MeasureValue(namespace, value)),
                        peeks(collection),
                        Stream.of(new Probe.SampleKeys(namespace)).filter(sample -> hasRoomForOne(collection, stats)))
                .<Probe>flatMap(probes -> probes)
                .filter(probe -> !answeredThisPass.contains(probe))
                .toList();
    }

    /** Whether it has been sampled, and every suspect and flagged chunk looked into, at least once. */
    boolean isComplete(ShardedCollection collection, CollectionStats stats) {
        return (sampled || !hasRoomForOne(collection, stats))
                && suspects.values().stream().allMatch(Optional::isPresent)
                && peeks(collection).allMatch(range -> contents.containsKey(range.min()));
    }

    static boolean hasRoomForOne(ShardedCollection collection, CollectionStats stats) {
        return stats.shards().values().stream().anyMatch(part -> part.ownedBytes() > 2 * collection.chunkSizeBytes());
    }

    private static Stream<Probe.PeekRange> peeks(ShardedCollection collection) {
        return collection.flagged().stream()
                .limit(MAX_FLAGS)
                .map(chunk -> new Probe.PeekRange(collection.namespace(), chunk.min(), chunk.max()));
    }

    private double restSeconds(ShardedCollection collection, CollectionStats stats) {
        double change = Math.abs(totalBytes - bytesAtPass);
        if (change <= collection.chunkSizeBytes()) {
            return IDLE_SECONDS;
        }
        return change > bytesAtPass / 10
                ? CHANGED_SECONDS
                : Math.min(
                        IDLE_SECONDS,
                        2 * CHANGED_SECONDS + stats.sum(CollectionStats.Part::documents) / DOCUMENTS_PER_SECOND);
    }

    List<Answer.ValueSize> measured() {
        return suspects.values().stream().flatMap(Optional::stream).toList();
    }

    /** The size of the value found in a flagged chunk, once that is known. It is zero for an empty chunk. */
    Optional<Double> bytesIn(ShardedCollection.Chunk flagged) {
        return Optional.ofNullable(contents.get(flagged.min()))
                .flatMap(content -> content.isEmpty()
                        ? Optional.of(0.0)
                        : suspects.getOrDefault(content.get(), Optional.empty()).map(Answer.ValueSize::sizeBytes));
    }
}
