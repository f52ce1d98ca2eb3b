package io.mongowatch.detect.member;

import static io.mongowatch.finding.Severity.WARNING;
import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.BYTES_PER_SECOND;
import static io.mongowatch.model.Unit.GIB;
import static io.mongowatch.model.Unit.KIB;
import static io.mongowatch.model.Unit.MIB;
import static io.mongowatch.model.Unit.SECONDS;
import static java.time.Duration.ofSeconds;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Point;
import io.mongowatch.model.Source;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.member.CounterReset;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.member.ReplicaStatus;
import io.mongowatch.model.operation.Operations;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.Trend;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Fires when a member's history store rises and something explains it. The store moves only at a checkpoint, so the
 * writes of the last few minutes are kept to find the collection to blame.
 */
public final class HistoryStoreGrowth implements Detector {
    private static final Threshold GROWTH =
            new Threshold("min_growth", BYTES, 32 * MIB, "Growth within 150 s that counts when a cause is seen.");
    private static final Threshold UNEXPLAINED =
            new Threshold("unexplained_growth", BYTES, GIB, "Growth within 150 s that counts with no cause seen.");
    private static final Metric SIZE = Metric.of(
            "history_store_bytes",
            "Size of the history store: the live size from 8.0, the file's before.",
            "shard",
            "member");
    private static final DetectorSpec SPEC = new DetectorSpec(
            "history_store_growth",
            "History store growing",
            "A history store that grows because large documents are updated, the majority is lost, or a transaction stays open.",
            "Before 8.0 only the file's size is known, so growth into space that the file already has is missed.",
            "Make the updated documents small: one document per element, or buckets. Do not zero minSnapshotHistoryWindowInSeconds, which breaks snapshot reads and leaves the cause.",
            List.of(Source.MEMBERS, Source.COLLECTION_STATS),
            ofSeconds(15),
            List.of(GROWTH, UNEXPLAINED),
            List.of(SIZE),
            List.of("document_growth", "array_rewrite", "large_document", "replication_lag"));
    private static final long WINDOW_MILLIS = 150_000;
    private static final long BLAME_MILLIS = 300_000;
    private static final double LARGE_BYTES = 256 * KIB;
    private static final double LONG_TRANSACTION_SECONDS = 45;

    private final Map<String, Trend> sizes = new HashMap<>();
    private final Map<Namespace, CollectionStats> lastStats = new HashMap<>();
    private final Map<Place, Churn> churn = new BoundedMap<>(500);
    private final Map<Namespace, Boolean> updated = new BoundedMap<>(500);
    private Operations.@Nullable Operation transaction;
    private long transactionMillis;

    private record Place(String shard, Namespace namespace) {}

    /** The sizes of the large documents updated, summed over the updates. */
    private record Churn(double bytes, long atMillis) {}

    @Override
    public DetectorSpec spec() {
        return SPEC;
    }

    @Override
    public void observe(Observation observation, Assessment round) {
        if (observation instanceof MemberStatus member) {
            sizes.computeIfAbsent(member.member(), unused -> new Trend(120))
                    .add(member.atMillis(), member.historyStoreBytes());
        } else if (observation instanceof CollectionStats stats) {
            CollectionStats earlier = lastStats.put(stats.namespace(), stats);
            // Counters first read after the updates began can only be taken whole.
            if (earlier != null || updated.containsKey(stats.namespace())) {
                double ordinary = ordinaryBytes(stats);
                stats.workSince(requireNonNullElse(earlier, new CollectionStats(0, stats.namespace(), false, Map.of())))
                        .forEach((shard, work) -> {
                            if (work.modifiedBytes() - work.modifies() * ordinary >= 5 * LARGE_BYTES) {
                                add(new Place(shard, stats.namespace()), work.modifiedBytes(), round);
                            }
                        });
            }
        } else if (observation instanceof WriteBatch batch) {
            take(batch, round);
        } else if (observation instanceof Operations operations) {
            operations.running().stream()
                    .filter(op -> op.op().equals("transaction") && op.seconds() >= LONG_TRANSACTION_SECONDS)
                    .findFirst()
                    .ifPresent(op -> {
                        transaction = op;
                        transactionMillis = round.now;
                    });
        } else if (observation instanceof CollectionGone gone) {
            lastStats.remove(gone.namespace());
        } else if (observation instanceof CounterReset reset) {
            sizes.remove(reset.member());
        }
    }

    /** What each update may weigh before it counts, so that many ordinary ones neither hide a large one nor add up to one. */
    private static double ordinaryBytes(CollectionStats stats) {
        return Math.max(16 * KIB, Math.min(LARGE_BYTES / 2, 4 * stats.averageDocumentBytes()));
    }

    private void take(WriteBatch batch, Assessment round) {
        Namespace run = null;
        for (Write write : batch.events()) {
            if (write.op() == Write.Op.UPDATE && !write.namespace().equals(run)) {
                run = write.namespace();
                updated.put(run, true);
            }
            if (write.op() != Write.Op.INSERT && write.bytes() >= LARGE_BYTES) {
                add(new Place(batch.shard(), write.namespace()), write.bytes(), round);
            }
        }
    }

    private void add(Place place, double bytes, Assessment round) {
        churn.merge(
                place,
                new Churn(bytes, round.now),
                (old, added) -> new Churn(
                        bytes + old.bytes() * Math.exp((double) (old.atMillis() - round.now) / BLAME_MILLIS),
                        round.now));
    }

    @Override
    public void assess(Assessment round) {
        churn.values().removeIf(each -> round.now - each.atMillis() > BLAME_MILLIS);
        sizes.values().removeIf(trend -> round.now - trend.last().atMillis() > BLAME_MILLIS);
        Map<String, MemberStatus> worst = new HashMap<>();
        for (MemberStatus member : round.inventory.members()) {
            round.metrics.put(SIZE, member.historyStoreBytes(), member.shard(), member.member());
            if (growth(member, round) >= round.limit(GROWTH)) {
                worst.merge(
                        member.shard(),
                        member,
                        (one, other) -> growth(one, round) >= growth(other, round) ? one : other);
            }
        }
        worst.values().forEach(member -> judge(member, round));
    }

    private double growth(MemberStatus member, Assessment round) {
        Trend trend = sizes.get(member.member());
        return trend == null ? 0 : trend.riseSince(round.now - WINDOW_MILLIS);
    }

    private void judge(MemberStatus member, Assessment round) {
        double growth = growth(member, round);
        ReplicaStatus set = round.inventory.replicaSets().get(member.shard());
        Namespace blamed = churn.entrySet().stream()
                .filter(entry -> (entry.getKey().shard().isEmpty()
                                || entry.getKey().shard().equals(member.shard()))
                        && entry.getValue().bytes() >= growth / 2)
                .max(Comparator.comparingDouble(entry -> entry.getValue().bytes()))
                .map(entry -> entry.getKey().namespace())
                .orElse(null);
        Diagnosis.Builder finding = SPEC.diagnose(WARNING, member.shard()).on(member.shard());
        String cause;
        String because;
        if (set != null && (!set.writeMajority() || set.commitLagSeconds() > 60)) {
            cause = "lost_majority";
            because = "writes are not reaching a majority, so no history can be dropped";
            finding.remedy(
                    "Bring back the missing or lagging member. If it will be long, reconfigure it with no vote, which lowers durability until it returns.");
        } else if (blamed != null) {
            cause = "large_document_updates";
            because = "each update of a large document in " + blamed + " keeps an old version of it";
            finding.in(blamed);
        } else if (transaction != null && round.now - transactionMillis < WINDOW_MILLIS) {
            cause = "long_transaction";
            because = "a transaction has held its snapshot for " + SECONDS.format(transaction.seconds());
            finding.text("app_name", transaction.appName())
                    .remedy(
                            "Have the application commit or abort that transaction. Killing its session frees the history too, and rolls its work back.");
        } else if (growth >= round.limit(UNEXPLAINED)) {
            cause = "unknown";
            because = "no single collection or transaction explains it";
        } else {
            return;
        }
        List<Point> points = requireNonNull(sizes.get(member.member())).points();
        double rate = growth
                / Math.max(60, Math.min(WINDOW_MILLIS, round.now - points.get(0).atMillis()) / 1000.0);
        round.report(finding.summary("The history store on " + member.member() + " grew by " + BYTES.format(growth)
                        + " to " + BYTES.format(member.historyStoreBytes()) + "; " + because + ".")
                .culprit(cause)
                .text("member", member.member())
                .amount("size_bytes", member.historyStoreBytes(), BYTES)
                .amount("growth_bytes_per_second", rate, BYTES_PER_SECOND)
                .text("cause", cause)
                .chart(new Chart.Series("History store", BYTES, points))
                .confirmedBy(Confirm.onMember(
                        member.member(), "db.serverStatus().wiredTiger.cache[\"history store table on-disk size\"]")));
    }
}
