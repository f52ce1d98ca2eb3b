package io.mongowatch.detect.member;

import static io.mongowatch.model.Unit.KIB;

import io.mongowatch.model.FadingSum;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Scoped;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.write.CollectionWrites;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.SubjectMaps;
import java.util.Comparator;
import java.util.Optional;

/** The sizes of the large documents updated in the last few minutes, in fading sums by collection and shard. */
final class LargeUpdates {
    private static final long BLAME_MILLIS = 300_000;
    private static final double LARGE_BYTES = 256 * KIB;

    private final SubjectMap<CollectionOnShard, FadingSum> sums;
    private final SubjectMap<Namespace, Boolean> updated;
    private long uncountedUntilMillis;

    /** The shard is empty for writes from a merged stream. */
    private record CollectionOnShard(@Override Namespace subject, String shard) implements Scoped {}

    LargeUpdates(SubjectMaps memory) {
        sums = memory.cache(sum -> 64);
        updated = memory.cache(seen -> 0);
    }

    void take(WriteBatch batch, long now) {
        for (CollectionWrites written : batch.summary().collections()) {
            if (written.groups().stream().anyMatch(group -> group.op() == Write.Op.UPDATE)) {
                updated.touch(written.namespace(), () -> true);
            }
            for (Write write : written.carrying(LARGE_BYTES)) {
                if (write.changesInPlace()) {
                    add(
                            new CollectionOnShard(write.namespace(), batch.shard()),
                            (double) write.weight() * write.bytes(),
                            now);
                }
            }
        }
    }

    /** Small updates of large documents show only in the storage engine's counters. */
    void take(CollectionWork done, long now) {
        if (done.shards().values().stream()
                .anyMatch(work -> work.writes() > 0 && work.cursors().isEmpty())) {
            uncountedUntilMillis = now + BLAME_MILLIS;
        }
        // Counters first read after the updates began can only be taken whole.
        if (done.fromMillis().isEmpty() && updated.get(done.namespace()) == null) {
            return;
        }
        // What each update may weigh before it counts, so that many ordinary ones neither hide a large one nor add up
        // to one.
        double ordinary =
                Math.max(16 * KIB, Math.min(LARGE_BYTES / 2, 4 * done.stats().averageDocumentBytes()));
        done.shards()
                .forEach((shard, work) -> work.cursors()
                        .filter(cursors -> cursors.modifiedBytes() - cursors.modifies() * ordinary >= 5 * LARGE_BYTES)
                        .ifPresent(cursors ->
                                add(new CollectionOnShard(done.namespace(), shard), cursors.modifiedBytes(), now)));
    }

    /** Whether a collection was lately written to whose counters the server withholds. */
    boolean isUncounted(long now) {
        return now < uncountedUntilMillis;
    }

    private void add(CollectionOnShard place, double bytes, long now) {
        sums.touch(place, () -> new FadingSum((double) BLAME_MILLIS)).add(now, bytes);
    }

    /** The collection with the most such updates on a shard, if they add up to at least this many bytes. */
    Optional<Namespace> heaviest(String shard, double leastBytes, long now) {
        sums.removeIf((place, sum) -> now - sum.lastMillis() > BLAME_MILLIS);
        return sums.entries().entrySet().stream()
                .filter(entry -> (entry.getKey().shard().isEmpty()
                                || entry.getKey().shard().equals(shard))
                        && entry.getValue().atLastAddition() >= leastBytes)
                .max(Comparator.comparingDouble(entry -> entry.getValue().atLastAddition()))
                .map(entry -> entry.getKey().subject());
    }
}
