package io.mongowatch.model.collection;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;

/** One collection's {@code $collStats}, by shard. A shard that never held it is absent. */
public record CollectionStats(long atMillis, Namespace namespace, boolean capped, Map<String, Part> shards)
        implements Observation {
    /** One shard's part. The size includes orphans. */
    public record Part(String host, double sizeBytes, double documents, double orphans, Work work, Buckets buckets) {
        public double orphanBytes() {
            return orphans > 0 && documents > 0 ? sizeBytes * Math.min(1, orphans / documents) : 0;
        }

        public double ownedBytes() {
            return sizeBytes - orphanBytes();
        }
    }

    /**
     * Counters on one member.
     *
     * @param examined records that the storage engine sought or stepped over
     * @param modifiedBytes the sum, over in-place updates, of the whole document's size
     */
    public record Work(
            double reads,
            double writes,
            double readSeconds,

            double commandSeconds,
            double examined,
            double modifies,
            double modifiedBytes,
            double scans) {
        Work minus(Work earlier) {
            return new Work(
                    reads - earlier.reads,
                    writes - earlier.writes,
                    readSeconds - earlier.readSeconds,
                    commandSeconds - earlier.commandSeconds,
                    examined - earlier.examined,
                    modifies - earlier.modifies,
                    modifiedBytes - earlier.modifiedBytes,
                    scans - earlier.scans);
        }
    }

    /** A time series' stored buckets, and the buckets and measurements inserted since the member started. */
    public record Buckets(double stored, double inserted, double measurements) {}

    public double sum(ToDoubleFunction<Part> measure) {
        return shards.values().stream().mapToDouble(measure).sum();
    }

    public double averageDocumentBytes() {
        return sum(Part::sizeBytes) / Math.max(1, sum(Part::documents));
    }

    /** The work done on each shard since {@code earlier}; empty if a counter was reset or another member answered. */
    public Map<String, Work> workSince(CollectionStats earlier) {
        Map<String, Work> done = new TreeMap<>();
        for (Map.Entry<String, Part> entry : shards.entrySet()) {
            Part now = entry.getValue();
            Part before = earlier.shards.get(entry.getKey());
            Work work = before == null ? now.work() : now.work().minus(before.work());
            if ((before != null && !before.host().equals(now.host()))
                    || work.reads() < 0
                    || work.writes() < 0
                    || work.examined() < 0) {
                return Map.of();
            }
            done.put(entry.getKey(), work);
        }
        return done;
    }
}
