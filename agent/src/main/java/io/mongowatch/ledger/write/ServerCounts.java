package io.mongowatch.ledger.write;

import io.mongowatch.ledger.LedgerHost;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.member.CounterReset;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.signal.CounterRate;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.Trend;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.stream.Stream;

/** The servers' counts of write operations and of expired documents, which tell afterwards what made a run. */
public final class ServerCounts {
    private static final double DOCUMENTS_PER_OPERATION = 20;
    private static final int READINGS = 16;

    private final LedgerHost host;
    private final SubjectMap<Namespace, CounterRate> operations;
    private final SubjectMap<ShardId, CounterRate> expiries;

    /** What made a burst. */
    public enum Origin {
        FEW_OPERATIONS,
        /** Many operations, the TTL monitor or a collection's cap. */
        OTHER,
        NOT_YET_KNOWN
    }

    ServerCounts(LedgerHost host) {
        this.host = host;
        operations = host.memory().cache(counter -> Trend.sizeBytes(READINGS));
        expiries = host.memory().cache(counter -> Trend.sizeBytes(READINGS));
    }

    void observe(Observation observation) {
        if (observation instanceof CollectionStats stats) {
            operations
                    .touch(stats.namespace(), () -> new CounterRate(READINGS))
                    .add(stats.atMillis(), stats.sum(part -> part.work().writes()));
        } else if (observation instanceof MemberStatus member && member.primary()) {
            OptionalDouble expired = member.load().ttlDeletes();
            expired.ifPresent(count -> expiries.touch(new ShardId(member.shard()), () -> new CounterRate(READINGS))
                    .add(member.atMillis(), count));
        } else if (observation instanceof CounterReset reset) {
            // A collection's counter is a sum over members, so a reset of any one spoils it.
            operations.removeIf((namespace, counter) -> true);
            expiries.remove(new ShardId(reset.member().shard()));
        }
    }

    public Origin originOf(Burst burst) {
        CollectionStats stats = statsOf(burst.subject()).orElse(null);
        CounterRate counted = operations.get(burst.subject());
        if (!burst.hasEnded() || stats == null || counted == null || !coversEnd(counted, burst)) {
            return Origin.NOT_YET_KNOWN;
        }
        double during = during(counted, burst);
        if (during > burst.documents() / DOCUMENTS_PER_OPERATION) {
            return otherIfCovered(List.of(counted), burst);
        }
        if (during < 1 || (burst.place().delete() && stats.capped())) {
            return Origin.OTHER;
        }
        if (!burst.place().delete()) {
            return Origin.FEW_OPERATIONS;
        }
        List<CounterRate> expired =
                expiriesOn(stats).filter(counter -> coversEnd(counter, burst)).toList();
        if (expired.size() < stats.shards().size()) {
            return Origin.NOT_YET_KNOWN;
        }
        return expired.stream().mapToDouble(counter -> during(counter, burst)).sum() < burst.documents() / 2
                ? Origin.FEW_OPERATIONS
                : otherIfCovered(expired, burst);
    }

    /**
     * What the TTL monitor deleted on a collection's shards, from any collection, during a run that reaches up to about
     * now. For one longer than the readings go back, it is worked out from the recent rate.
     */
    public double expiredDuring(Run run, CollectionStats stats) {
        return expiriesOn(stats)
                .mapToDouble(counter -> counter.reachesBackTo(run.startMillis)
                        ? counter.mostRiseSince(run.startMillis)
                        : counter.perSecond().orElse(0) * run.seconds())
                .sum();
    }

    Optional<CollectionStats> statsOf(Namespace namespace) {
        return host.inventory().current(CollectionStats.class, namespace, host.now());
    }

    private Stream<CounterRate> expiriesOn(CollectionStats stats) {
        return stats.shards().keySet().stream().flatMap(shard -> expiries.find(new ShardId(shard)).stream());
    }

    /** Without an earlier reading a rise is only an upper bound, which can prove a storm but not rule one out. */
    private static Origin otherIfCovered(List<CounterRate> counters, Burst burst) {
        return counters.stream().allMatch(counter -> counter.reachesBackTo(burst.startMillis + 1000))
                ? Origin.OTHER
                : Origin.NOT_YET_KNOWN;
    }

    /** The server counts an operation when it ends. */
    private static boolean coversEnd(CounterRate counter, Burst burst) {
        return counter.lastMillis() > burst.lastMillis + 2000;
    }

    private static double during(CounterRate counter, Burst burst) {
        return counter.mostRiseSince(burst.startMillis + 1000);
    }
}
