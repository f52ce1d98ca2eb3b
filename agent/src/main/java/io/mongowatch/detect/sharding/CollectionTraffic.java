package io.mongowatch.detect.sharding;

import io.mongowatch.model.Key;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.collection.Work;
import io.mongowatch.model.load.ReadKey;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.model.write.CollectionWrites;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteGroup;
import io.mongowatch.signal.RateWindow;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** One sharded collection's recent writes and reads by shard, with a sample of the keys written. */
final class CollectionTraffic {
    private static final int SAMPLE = 120;
    private static final int SAMPLED_PER_BATCH = 8;
    private static final int MAX_SAMPLE_BYTES = 16 * 1024;
    private static final int SAMPLED_KEY_OVERHEAD_BYTES = 64;
    private static final double IGNORED_READS = 20;
    private static final long QUIET_MILLIS = ShardLoad.LONG_WINDOW_SECONDS * 1000L;

    final ShardLoad writes = new ShardLoad();
    final ShardLoad reads = new ShardLoad();
    /** Writes from a merged stream, whose shard is unknown. */
    private final RateWindow unplaced = new RateWindow();

    private final Deque<KeyPattern.Written> sample = new ArrayDeque<>();
    private final Deque<Caught> keysRead = new ArrayDeque<>();
    private int sampleBytes;
    private long polledMillis;
    private long readMillis;
    private long thinnedMillis;
    /** The shard whose keys are sampled, since the pattern is sought in its writes; empty for any. */
    private String busiest = "";

    private record Caught(long atMillis, ReadKey read) {}

    int sizeBytes() {
        return RateWindow.BYTES
                + writes.sizeBytes()
                + reads.sizeBytes()
                + sampleBytes
                + keysRead.stream()
                        .mapToInt(caught -> 2 * SAMPLED_KEY_OVERHEAD_BYTES
                                + caught.read().value().sizeBytes())
                        .sum();
    }

    void take(ReadKey read, long now) {
        keysRead.add(new Caught(now, read));
        if (keysRead.size() > 2 * KeyPattern.ENOUGH_READS) {
            keysRead.remove();
        }
    }

    /** The values of the shard key that reads on one shard were lately caught asking for. */
    List<Key> keysRead(String shard, long now) {
        return keysRead.stream()
                .filter(caught -> caught.read().shard().equals(shard) && now - caught.atMillis() < QUIET_MILLIS)
                .map(caught -> caught.read().value())
                .toList();
    }

    void take(CollectionWrites written, String shard) {
        for (WriteGroup group : written.groups()) {
            if (shard.isEmpty()) {
                unplaced.add(group.lastMillis(), group.count());
            } else {
                writes.of(shard).add(group.lastMillis(), group.count());
            }
            thinnedMillis = group.isEstimated() ? group.lastMillis() : thinnedMillis;
        }
        if (shard.isEmpty() || busiest.isEmpty() || shard.equals(busiest)) {
            sampleKeys(written.writes());
        }
    }

    /** The offset varies, so that a batch's first write is not preferred. */
    private void sampleKeys(List<Write> batch) {
        int stride = Math.max(3, batch.size() / SAMPLED_PER_BATCH);
        int offset = Math.floorMod(batch.get(0).key().hashCode() + batch.get(0).atMillis(), stride);
        for (int i = offset; i < batch.size(); i += stride) {
            keep(batch.get(i));
        }
    }

    private void keep(Write write) {
        if (write.hasKey()) {
            sample.add(new KeyPattern.Written(write.key(), write.op() == Write.Op.INSERT));
            sampleBytes += SAMPLED_KEY_OVERHEAD_BYTES + write.key().sizeBytes();
        }
        while (sample.size() > SAMPLE || sampleBytes > MAX_SAMPLE_BYTES) {
            sampleBytes -= SAMPLED_KEY_OVERHEAD_BYTES + sample.remove().key().sizeBytes();
        }
    }

    /** Whether there were more reads than the polls themselves make. */
    static boolean hasReads(CollectionWork done) {
        return done.shards().values().stream().anyMatch(work -> work.reads() >= IGNORED_READS);
    }

    void take(CollectionWork done, long fromMillis) {
        polledMillis = done.stats().atMillis();
        if (hasReads(done)) {
            readMillis = polledMillis;
        }
        double operations = done.sum(Work::writes);
        // A merged stream may be ten seconds late, and the poll counts a batch as one operation.
        double documents =
                Math.max(operations, unplaced.perSecond(polledMillis, 20) * (polledMillis - fromMillis) / 1000);
        done.shards().forEach((shard, work) -> {
            reads.of(shard).spread(work.reads(), fromMillis, polledMillis);
            if (!unplaced.isIdle(polledMillis) && operations > 0) {
                writes.of(shard).spread(work.writes() / operations * documents, fromMillis, polledMillis);
            }
        });
    }

    /** Samples keys from now on only where the most writes go. */
    void focusOn(String shard) {
        busiest = shard;
    }

    long polledMillis() {
        return polledMillis;
    }

    /** Up to when writes are known by shard. Those of a merged stream are placed by the polls. */
    long writesEndMillis(long streamedMillis, long now) {
        return unplaced.isIdle(now) ? streamedMillis : polledMillis;
    }

    boolean isEstimated(long endMillis) {
        return endMillis - thinnedMillis < ShardLoad.WINDOW_SECONDS * 1000L;
    }

    /** Only a poll shows that reads have stopped, however long it takes to come. */
    boolean isIdle(long streamedMillis) {
        boolean unread = readMillis == 0 || polledMillis - readMillis > QUIET_MILLIS;
        return unread && writes.isIdle(streamedMillis) && unplaced.isIdle(streamedMillis);
    }

    KeyPattern pattern(ShardedCollection collection) {
        return KeyPattern.of(List.copyOf(sample), collection);
    }
}
