package io.mongowatch.detect.sharding;

import io.mongowatch.model.Key;
import io.mongowatch.model.Labelled;
import io.mongowatch.model.Topology;
import io.mongowatch.model.sharding.ShardedCollection;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * What is amiss in one routing table, given the shards' zones.
 *
 * @param violations one for each zone that has no shard or has misplaced chunks, and the first gaps between zones
 * @param moreGaps whether there are gaps besides those
 */
record ZoneSurvey(
        ShardedCollection collection, List<Topology.Shard> shards, List<Violation> violations, boolean moreGaps) {
    static final int MAX_GAPS = 10;

    enum Cause implements Labelled {
        NO_SHARD,
        MISPLACED_CHUNK,
        GAP
    }

    /** For misplaced chunks, the bounds and shard are the first one's. A gap is named for the zone before it. */
    record Violation(Cause cause, String zone, Key min, Key max, String shard, int chunks) {
        Violation and(Violation next) {
            return new Violation(cause, zone, min, max, shard, chunks + next.chunks);
        }
    }

    static ZoneSurvey of(ShardedCollection collection, List<Topology.Shard> shards) {
        Map<String, Violation> byZone = new TreeMap<>();
        List<Violation> gaps = new ArrayList<>();
        ShardedCollection.Zone previous = null;
        for (ShardedCollection.Zone zone : collection.zones()) {
            List<String> serving = shards.stream()
                    .filter(shard -> shard.zones().contains(zone.name()) && !shard.draining())
                    .map(Topology.Shard::name)
                    .toList();
            if (serving.isEmpty()) {
                byZone.putIfAbsent(
                        zone.name(), new Violation(Cause.NO_SHARD, zone.name(), zone.min(), zone.max(), "", 0));
            } else {
                collection.chunksIn(zone).stream()
                        .filter(chunk -> !serving.contains(chunk.shard()))
                        .forEach(chunk -> byZone.merge(
                                zone.name(),
                                new Violation(
                                        Cause.MISPLACED_CHUNK, zone.name(), chunk.min(), chunk.max(), chunk.shard(), 1),
                                Violation::and));
            }
            if (previous != null && previous.max().compareTo(zone.min()) < 0) {
                gaps.add(new Violation(Cause.GAP, previous.name(), previous.max(), zone.min(), "", 0));
            }
            previous = zone;
        }
        return new ZoneSurvey(
                collection,
                shards,
                Stream.concat(byZone.values().stream(), gaps.stream().limit(MAX_GAPS))
                        .toList(),
                gaps.size() > MAX_GAPS);
    }
}
