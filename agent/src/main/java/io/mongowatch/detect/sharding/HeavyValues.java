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
    static final int MAX_SUSPECTS = 40;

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
    private double limitBytes;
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

    /** When there are too many, the smallest that has been counted makes room, unless it is itself too heavy. */
    void suspect(Key value) {
        if (suspects.size() >= MAX_SUSPECTS && !suspects.containsKey(value)) {
            measured().stream()
                    .min(Comparator.comparingDouble(Answer.ValueSize::sizeBytes))
                    .filter(smallest -> smallest.sizeBytes() <= limitBytes)
                    .ifPresent(smallest -> {
                        suspects.remove(smallest.value());
                        answeredThisPass.remove(new Probe.MeasureValue(smallest.namespace(), smallest.value()));
                    });
        }
        if (suspects.size() < MAX_SUSPECTS) {
            suspects.putIfAbsent(value, Optional.empty());
        }
    }

    /** A sample is rough, so half the limit makes a suspect. The largest come first, as room may run out. */
    void take(Answer.CommonValues common) {
        common.shares().entrySet().stream()
                .filter(share -> share.getValue() * totalBytes >= limitBytes / 2)
                .sorted(Map.Entry.<Key, Double>comparingByValue().reversed())
                .limit(MAX_SUSPECTS)
                .forEach(share -> suspect(share.getKey()));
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
    List<Probe> wanted(ShardedCollection collection, CollectionStats stats, double limit, long now) {
        limitBytes = limit;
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
                        Stream.of(new Probe.SampleKeys(namespace)).filter(sample -> hasRoomForOne(stats, limitBytes)))
                .<Probe>flatMap(probes -> probes)
                .filter(probe -> !answeredThisPass.contains(probe))
                .toList();
    }

    /** Whether it has been sampled, and every suspect and flagged chunk looked into, at least once. */
    boolean isComplete(ShardedCollection collection, CollectionStats stats) {
        return (sampled || !hasRoomForOne(stats, limitBytes))
                && suspects.values().stream().allMatch(Optional::isPresent)
                && peeks(collection).allMatch(range -> contents.containsKey(range.min()));
    }

    static boolean hasRoomForOne(CollectionStats stats, double limitBytes) {
        return stats.shards().values().stream().anyMatch(part -> part.ownedBytes() > limitBytes);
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
                : Math.min(IDLE_SECONDS, 2 * CHANGED_SECONDS + stats.documents() / DOCUMENTS_PER_SECOND);
    }

    /** Whether heavy values fill every place, so that further ones are not counted. */
    boolean isFull() {
        return measured().stream()
                        .filter(value -> value.sizeBytes() > limitBytes)
                        .count()
                >= MAX_SUSPECTS;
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
