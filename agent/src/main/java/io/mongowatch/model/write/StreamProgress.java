package io.mongowatch.model.write;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** How far each stream of writes has been read. */
public final class StreamProgress {
    private static final long STUCK_MILLIS = 30_000;

    private final Map<String, WriteBatch> lastBatches = new TreeMap<>();

    public void update(WriteBatch batch) {
        lastBatches.put(
                batch.stream(),
                new WriteBatch(
                        batch.stream(),
                        batch.shard(),
                        List.of(),
                        batch.throughMillis(),
                        batch.lagSeconds(),
                        batch.sampleRatio()));
    }

    public void remove(String stream) {
        lastBatches.remove(stream);
    }

    public void clear() {
        lastBatches.clear();
    }

    /** The last batch of each stream, without its events. */
    public List<WriteBatch> lastBatches() {
        return List.copyOf(lastBatches.values());
    }

    /** The lag of a stream's last batch; zero before its first. */
    public double lagSeconds(String stream) {
        WriteBatch last = lastBatches.get(stream);
        return last == null ? 0 : last.lagSeconds();
    }

    /** The event time up to which the streams have been read. One that is stuck does not hold back the others. */
    public long throughMillis() {
        long newest = lastBatches.values().stream()
                .mapToLong(WriteBatch::throughMillis)
                .max()
                .orElse(0);
        return lastBatches.values().stream()
                .mapToLong(WriteBatch::throughMillis)
                .filter(through -> newest - through <= STUCK_MILLIS)
                .min()
                .orElse(0);
    }

    /** Whether every stream has been read up to about this time. */
    public boolean allReach(long millis) {
        return lastBatches.values().stream().allMatch(stream -> millis - stream.throughMillis() <= STUCK_MILLIS / 2);
    }
}
