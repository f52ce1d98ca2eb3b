package io.mongowatch.detect.member;

import static io.mongowatch.finding.EvidenceKeys.APP_NAME;
import static io.mongowatch.finding.EvidenceKeys.CAUSE;
import static io.mongowatch.finding.EvidenceKeys.GROWTH_RATE;
import static io.mongowatch.finding.EvidenceKeys.MEMBER;
import static io.mongowatch.finding.EvidenceKeys.SIZE_BYTES;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.GIB;
import static io.mongowatch.model.Unit.MIB;
import static io.mongowatch.model.Unit.SECONDS;
import static java.time.Duration.ofSeconds;
import static java.util.Objects.requireNonNull;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Each;
import io.mongowatch.finding.AlertRule;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Point;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.Topology;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.member.CounterReset;
import io.mongowatch.model.member.DiskUse;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.member.ReplicaStatus;
import io.mongowatch.model.member.Roster;
import io.mongowatch.model.operation.Operations;
import io.mongowatch.model.write.StreamProgress;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.Condition;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.Trend;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Reads the size of each member's history store, which moves only at a checkpoint, and judges a shard by the largest
 * rise in 150 seconds.
 *
 * <p>Fires when it rises by 32 MiB with a cause: a lost majority, updates of large documents that add up to half of the
 * rise, or a long transaction. Busy small documents raise it too, so without a cause it takes 1 GiB.
 *
 * <p>Alerts from 1 GiB, or from a tenth of the free disk.
 *
 * <p>Clears when it has stopped rising for two checkpoints. A store large enough to alert stays listed while its cause
 * lasts.
 */
public final class HistoryStoreGrowth extends Detector {
    private static final Threshold GROWTH =
            new Threshold("min_growth", BYTES, 32 * MIB, "Growth within 150 s that counts when a cause is seen.");
    private static final Threshold UNEXPLAINED =
            new Threshold("unexplained_growth", BYTES, GIB, "Growth within 150 s that counts with no cause seen.");
    private static final Threshold ALERTING = new Threshold(
            "alert_size",
            BYTES,
            GIB,
            "It alerts from this size, or from a tenth of the free disk. Below that its cause alerts, if anything"
                    + " does.");
    private static final Metric SIZE = Metric.of(
            "history_store_bytes",
            "Size of the history store: the live size from 8.0, the file's before.",
            "shard",
            "member");
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "history_store_growth", "History store growing", DetectorSpec.Scope.SHARD)
            .sees("A history store that grows because large documents are updated, the majority is lost, or a"
                    + " transaction stays open.")
            .cannotSee("Before 8.0 only the file's size is known, so growth into space that the file already has is"
                    + " missed.")
            .remedy("Make the updated documents small: one document per element, or buckets. Do not zero"
                    + " minSnapshotHistoryWindowInSeconds, which breaks snapshot reads and leaves the cause.")
            .needs(MemberStatus.class, Roster.class, CollectionWork.class)
            .uses(WriteBatch.class, Operations.class, ReplicaStatus.class, CounterReset.class, DiskUse.class)
            .warmup(ofSeconds(15))
            .thresholds(GROWTH, UNEXPLAINED, ALERTING)
            .metrics(SIZE)
            .causedBy("document_growth", "array_rewrite", "large_document", "replication_lag")
            .sizedBy(SIZE_BYTES)
            .build();

    /** The finding quotes the live size where the server has one, and the file can be far larger. */
    private static final String SIZES = "[member.serverStatus().wiredTiger].map(engine => ({"
            + "liveBytes: engine.historyStorageStats?.[\"block-manager\"]?.[\"checkpoint size\"], "
            + "fileBytes: engine.cache[\"history store table on-disk size\"]}))[0]";

    private static final long WINDOW_MILLIS = 150_000;
    private static final Condition RISING = Condition.above(GROWTH);
    private static final Condition UNDER_A_CHECKPOINT = Condition.below(62);
    private static final Verdict CAUSE_LOST =
            Verdict.partial("its history store still grows, but the cause is no longer seen");
    private static final double LONG_TRANSACTION_SECONDS = 45;
    private static final int CHARTED_POLLS = 60;

    private final SubjectMap<MemberId, Trend> sizes = memory.cache(trend -> Trend.sizeBytes(CHARTED_POLLS));
    private final LargeUpdates largeUpdates = new LargeUpdates(memory);
    private Operations.@Nullable Operation transaction;
    private long transactionMillis;

    public HistoryStoreGrowth() {
        super(SPEC);
        on(
                MemberStatus.class,
                (status, assessment) -> status.historyStoreBytes()
                        .ifPresent(bytes -> sizes.touch(status.subject(), () -> new Trend(CHARTED_POLLS))
                                .add(status.atMillis(), bytes)));
        on(CounterReset.class, (reset, assessment) -> sizes.remove(reset.member()));
        on(WriteBatch.class, (batch, assessment) -> largeUpdates.take(batch, assessment.now()));
        on(CollectionWork.class, (done, assessment) -> largeUpdates.take(done, assessment.now()));
        on(
                Operations.class,
                (operations, assessment) -> operations.running().stream()
                        .filter(op -> op.op().equals("transaction") && op.seconds() >= LONG_TRANSACTION_SECONDS)
                        .findFirst()
                        .ifPresent(op -> {
                            transaction = op;
                            transactionMillis = operations.atMillis();
                        }));
    }

    @Override
    public void assess(Assessment assessment) {
        Each.shard(assessment, shard -> {
            List<MemberStatus> members = Members.answering(shard, assessment);
            members.forEach(member ->
                    assessment.metrics().put(SIZE, member.historyStoreBytes(), member.shard(), member.host()));
            FindingId id = SPEC.id(shard.shard());
            Verdict growing = members.stream()
                    .filter(member -> member.historyStoreBytes().isPresent()
                            && sizes.get(member.subject()) != null
                            && assessment.meets(
                                    id,
                                    matters(member, assessment) ? RISING.onlyToOpen() : RISING,
                                    growth(member, assessment)))
                    .max(Comparator.comparingDouble(member -> growth(member, assessment)))
                    .map(worst -> explain(worst, assessment))
                    .orElse(Verdict.CLEAR);
            // An open finding may have needed two checkpoints to reach the threshold, so it takes two to end it.
            Condition tooBrief = UNDER_A_CHECKPOINT.releasedAt(growing.firing().isEmpty() ? 2 : 1);
            Verdict known = growing.and(
                    Members.judgeAll(shard, assessment, member -> watchedOver(tooBrief, member, assessment)));
            return allowingForHidden(shard, members, known, assessment);
        });
    }

    /** A finding on a member that is in sight can end although the hidden members are not known. */
    private static Verdict allowingForHidden(
            ShardId shard, List<MemberStatus> members, Verdict known, Assessment assessment) {
        if (known.equals(Verdict.CLEAR)) {
            assessment
                    .findings()
                    .find(SPEC.id(shard.shard()))
                    .filter(open -> members.stream()
                            .anyMatch(member -> open.diagnosis().get(MEMBER).equals(Optional.of(member.host()))))
                    .ifPresent(assessment.findings()::clear);
        }
        return known.and(assessment.read(Roster.class, shard).judge(Each::whetherComplete));
    }

    private double growth(MemberStatus member, Assessment assessment) {
        return sizes.find(member.subject())
                .map(trend -> trend.riseSince(assessment.now() - WINDOW_MILLIS))
                .orElse(0.0);
    }

    private Verdict watchedOver(Condition tooBrief, MemberStatus member, Assessment assessment) {
        if (member.historyStoreBytes().isEmpty()) {
            return Verdict.unreported("it does not report its history store");
        }

        List<Point> points = sizes.find(member.subject())
                .map(trend -> trend.since(assessment.now() - WINDOW_MILLIS))
                .orElse(List.of());
        double seconds =
                points.isEmpty() ? 0 : (member.atMillis() - points.get(0).atMillis()) / 1000.0;
        return assessment.meets(SPEC.id(member.shard()), tooBrief, seconds)
                ? Verdict.warming("waiting for a checkpoint")
                : Verdict.CLEAR;
    }

    private Verdict explain(MemberStatus member, Assessment assessment) {
        double growth = growth(member, assessment);
        FindingId id = SPEC.id(member.shard());
        Diagnosis.Builder finding = SPEC.diagnose(id, WARNING).on(member.shard());
        boolean rising = growth >= assessment.limit(GROWTH);
        Optional<Namespace> blamed =
                largeUpdates.heaviest(member.shard(), Math.max(growth, assessment.limit(GROWTH)) / 2, assessment.now());
        String cause;
        String because;
        if (assessment
                .read(ReplicaStatus.class, new ShardId(member.shard()))
                .shows(set -> !set.writeMajority() || set.commitLagSeconds().orElse(0) > 60)) {
            cause = "lost_majority";
            because = "writes are not reaching a majority, so no history can be dropped";
            finding.remedy(
                    assessment.isOnAtlas()
                            ? "Pause bulk writes, and open a support case if a member stays down or behind. Atlas"
                                    + " does not let you reconfigure members."
                            : "Bring back the missing or lagging member. The replication_lag finding names it,"
                                    + " and its runbook says how.");
        } else if (blamed.isPresent()) {
            cause = "large_document_updates";
            because = "each update of a large document in " + blamed.get() + " keeps an old version of it";
            finding.in(blamed.get());
        } else if (transaction != null && assessment.now() - transactionMillis < WINDOW_MILLIS) {
            cause = "long_transaction";
            because = "a transaction has held its snapshot for " + SECONDS.format(transaction.seconds());
            finding.with(APP_NAME, transaction.appName())
                    .remedy("Have the application commit or abort that transaction. The runbook lists the open"
                            + " transactions and their applications.");
        } else if (growth >= assessment.limit(UNEXPLAINED)) {
            cause = "unknown";
            because = "no single collection or transaction explains it";
        } else {
            Verdict kept = assessment.findings().keepOpen(id, CAUSE_LOST);
            return rising && kept.doubt() != null ? kept : withoutCause(member, assessment);
        }
        List<Point> points = requireNonNull(sizes.get(member.subject())).points();
        double size = member.historyStoreBytes().orElseThrow();
        long watchedMillis =
                Math.min(WINDOW_MILLIS, assessment.now() - points.get(0).atMillis());
        finding.alerts(matters(member, assessment) ? AlertRule.WHEN_LASTING : AlertRule.NEVER);
        return Verdict.firing(finding.summary("The history store on " + member.host()
                        + (rising
                                ? " grew from " + (size > growth ? BYTES.format(size - growth) : "nothing") + " to "
                                : " stays at ")
                        + BYTES.format(size)
                        + "; " + because + ".")
                .culprit(cause)
                .with(MEMBER, member.host())
                .headline(SIZE_BYTES, size)
                .with(GROWTH_RATE, growth / Math.max(60, watchedMillis / 1000.0))
                .with(CAUSE, cause)
                .chart(new Chart.Series("History store", BYTES, points))
                .confirmedBy(Members.confirmOn(member.host(), SIZES)));
    }

    private static boolean matters(MemberStatus member, Assessment assessment) {
        double size = member.historyStoreBytes().orElseThrow();
        return size >= assessment.limit(ALERTING)
                || assessment
                        .read(DiskUse.class, new ShardId(member.shard()))
                        .shows(disk -> size >= disk.freeBytes() / 10);
    }

    /** A rise with no cause is clear only if the causes could be looked for. */
    private Verdict withoutCause(MemberStatus member, Assessment assessment) {
        Verdict looked = assessment.read(Operations.class).whetherKnown();
        if (largeUpdates.isUncounted(assessment.now())) {
            looked = looked.and(
                    Verdict.partial("its history store grows, and the counters that show large updates are withheld"));
        }
        if (assessment.topology().kind() == Topology.Kind.STANDALONE) {
            return looked;
        }
        StreamProgress streams = assessment.streams();
        if (streams.lastBatches().isEmpty() || !streams.allReach(assessment.now())) {
            looked = looked.and(Verdict.partial("its history store grows, and the latest writes have not been read"));
        }
        return looked.and(assessment
                .read(ReplicaStatus.class, new ShardId(member.shard()))
                .whetherKnown());
    }
}
