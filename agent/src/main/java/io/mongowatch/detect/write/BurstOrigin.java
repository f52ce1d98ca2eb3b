package io.mongowatch.detect.write;

import static io.mongowatch.model.Unit.KIB;
import static io.mongowatch.model.Unit.MIB;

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
        operations = memory.cache(2 * MIB, counter -> Trend.sizeBytes(READINGS));
        ttlDeletes = memory.cache(512 * KIB, counter -> Trend.sizeBytes(READINGS));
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
        if (during < 1 || during > burst.documents() / DOCUMENTS_PER_OPERATION) {
            return Origin.OTHER;
        }
        if (!burst.place.delete()) {
            return Origin.FEW_OPERATIONS;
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
        return !stats.get().capped() && expired < burst.documents() / 2 ? Origin.FEW_OPERATIONS : Origin.OTHER;
    }

    /** The server counts an operation when it ends. */
    private static boolean coversEnd(CounterRate counter, Burst burst) {
        return counter.lastMillis() > burst.hotMillis + 2000;
    }

    private static double during(CounterRate counter, Burst burst) {
        return counter.mostRiseSince(burst.startMillis + 1000);
    }
}
