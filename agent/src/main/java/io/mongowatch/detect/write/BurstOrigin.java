package io.mongowatch.detect.write;

import io.mongowatch.detect.Assessment;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.member.CounterReset;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.signal.Trend;
import java.util.HashMap;
import java.util.Map;

/** Tells, after the fact, whether a burst came from a few operations, from many, or from the TTL monitor. */
final class BurstOrigin {
    private static final double DOCUMENTS_PER_OPERATION = 20;

    private final Map<Namespace, Trend> operations = new HashMap<>();
    private final Map<String, Trend> ttlDeletes = new BoundedMap<>(1000);

    enum Origin {
        FEW_OPERATIONS,
        OTHER,
        NOT_YET_KNOWN
    }

    void observe(Observation observation) {
        if (observation instanceof CollectionStats stats) {
            operations
                    .computeIfAbsent(stats.namespace(), unused -> new Trend(16))
                    .add(stats.atMillis(), stats.sum(part -> part.work().writes()));
        } else if (observation instanceof MemberStatus member && member.primary()) {
            ttlDeletes
                    .computeIfAbsent(member.shard(), unused -> new Trend(16))
                    .add(member.atMillis(), member.load().ttlDeletes());
        } else if (observation instanceof CollectionGone gone) {
            operations.remove(gone.namespace());
        } else if (observation instanceof CounterReset) {
            operations.clear();
            ttlDeletes.clear();
        }
    }

    Origin origin(Burst burst, Assessment round) {
        Trend counted = operations.get(burst.subject.namespace());
        CollectionStats stats = round.inventory.stats().get(burst.subject.namespace());
        if (counted == null || stats == null || !coversEnd(counted, burst)) {
            return Origin.NOT_YET_KNOWN;
        }
        double ops = during(counted, burst);
        if (!(ops >= 1 && ops <= burst.documents() / DOCUMENTS_PER_OPERATION)) {
            return Origin.OTHER;
        }
        if (!burst.subject.delete()) {
            return Origin.FEW_OPERATIONS;
        }
        if (ttlDeletes.isEmpty() || !ttlDeletes.values().stream().allMatch(trend -> coversEnd(trend, burst))) {
            return Origin.NOT_YET_KNOWN;
        }
        double expired = ttlDeletes.values().stream()
                .mapToDouble(trend -> during(trend, burst))
                .sum();
        return !stats.capped() && expired < burst.documents() / 2 ? Origin.FEW_OPERATIONS : Origin.OTHER;
    }

    /** The server counts an operation when it ends. */
    private static boolean coversEnd(Trend counter, Burst burst) {
        return counter.last().atMillis() > burst.hotMillis + 2000;
    }

    /** With no reading from before the burst, the whole counter is an upper bound. */
    private static double during(Trend counter, Burst burst) {
        double before = counter.at(burst.startMillis + 1000);
        return counter.last().value() - (Double.isNaN(before) ? 0 : before);
    }
}
