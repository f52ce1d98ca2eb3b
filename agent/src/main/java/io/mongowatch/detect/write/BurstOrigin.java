package io.mongowatch.detect.write;

import io.mongowatch.detect.Assessment;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.member.CounterReset;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.signal.CounterRate;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.SubjectMaps;
import io.mongowatch.signal.Trend;
import java.util.List;
import java.util.Optional;

/** Tells, after the fact, whether a burst came from a few operations, from many, or from the TTL monitor. */
final class BurstOrigin {
    private static final double DOCUMENTS_PER_OPERATION = 20;
    private static final int READINGS = 16;

    private final SubjectMap<Namespace, CounterRate> operations;
    private final SubjectMap<ShardId, CounterRate> ttlDeletes;

    enum Origin {
        FEW_OPERATIONS,
        OTHER,
        NOT_YET_KNOWN
    }

    BurstOrigin(SubjectMaps memory) {
        operations = memory.cache(counter -> Trend.sizeBytes(READINGS));
        ttlDeletes = memory.cache(counter -> Trend.sizeBytes(READINGS));
    }

    void take(CollectionStats stats) {
        operations
                .touch(stats.namespace(), () -> new CounterRate(READINGS))
                .add(stats.atMillis(), stats.sum(part -> part.work().writes()));
    }

    void take(MemberStatus member) {
        if (member.primary()) {
            member.load()
                    .ttlDeletes()
                    .ifPresent(count -> ttlDeletes
                            .touch(new ShardId(member.shard()), () -> new CounterRate(READINGS))
                            .add(member.atMillis(), count));
        }
    }

    /** A collection's counter is a sum over members, so a reset of any one spoils it. */
    void take(CounterReset reset) {
        operations.removeIf((namespace, counter) -> true);
        ttlDeletes.remove(new ShardId(reset.member().shard()));
    }

    Origin of(Burst burst, Assessment assessment) {
        CounterRate counted = operations.get(burst.place.subject());
        Optional<CollectionStats> stats =
                assessment.read(CollectionStats.class, burst.place.subject()).ifKnown();
        if (counted == null || stats.isEmpty() || !coversEnd(counted, burst)) {
            return Origin.NOT_YET_KNOWN;
        }
        double during = during(counted, burst);
        if (during < 1) {
            return Origin.OTHER;
        }
        if (during > burst.documents() / DOCUMENTS_PER_OPERATION) {
            return coversStart(counted, burst) ? Origin.OTHER : Origin.NOT_YET_KNOWN;
        }
        if (!burst.place.delete()) {
            return Origin.FEW_OPERATIONS;
        }
        if (stats.get().capped()) {
            return Origin.OTHER;
        }
        List<Optional<CounterRate>> expiries = stats.get().shards().keySet().stream()
                .map(shard -> ttlDeletes.find(new ShardId(shard)).filter(counter -> coversEnd(counter, burst)))
                .toList();
        if (expiries.stream().anyMatch(Optional::isEmpty)) {
            return Origin.NOT_YET_KNOWN;
        }
        double expired = expiries.stream()
                .flatMap(Optional::stream)
                .mapToDouble(counter -> during(counter, burst))
                .sum();
        if (expired < burst.documents() / 2) {
            return Origin.FEW_OPERATIONS;
        }
        return expiries.stream().flatMap(Optional::stream).allMatch(counter -> coversStart(counter, burst))
                ? Origin.OTHER
                : Origin.NOT_YET_KNOWN;
    }

    /**
     * What the TTL monitor deleted on a collection's shards, from any collection, in a stretch of time that reaches up
     * to about now. For one longer than the readings go back, it is worked out from the recent rate.
     */
    double expired(CollectionStats stats, long sinceMillis, double seconds) {
        return stats.shards().keySet().stream()
                .flatMap(shard -> ttlDeletes.find(new ShardId(shard)).stream())
                .mapToDouble(counter -> counter.reachesBackTo(sinceMillis)
                        ? counter.mostRiseSince(sinceMillis)
                        : counter.perSecond().orElse(0) * seconds)
                .sum();
    }

    /** Without an earlier reading the rise is only an upper bound, which can prove a storm but not rule one out. */
    private static boolean coversStart(CounterRate counter, Burst burst) {
        return counter.reachesBackTo(burst.startMillis + 1000);
    }

    /** The server counts an operation when it ends. */
    private static boolean coversEnd(CounterRate counter, Burst burst) {
        return counter.lastMillis() > burst.hotMillis + 2000;
    }

    private static double during(CounterRate counter, Burst burst) {
        return counter.mostRiseSince(burst.startMillis + 1000);
    }
}
