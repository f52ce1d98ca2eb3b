package io.mongowatch.detect.schema;

import static io.mongowatch.finding.EvidenceKeys.CAUSE;
import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_COUNT;
import static io.mongowatch.finding.EvidenceKeys.FIELD;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.SECONDS;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Each;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.Expiry;
import io.mongowatch.model.member.CounterReset;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.signal.Condition;
import io.mongowatch.signal.CounterRate;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.Trend;
import java.time.Duration;
import java.util.List;
import java.util.OptionalDouble;

/**
 * Reads how many documents of each TTL index have expired, and how many hold no date. The primaries' counters of TTL
 * deletes tell a monitor that does nothing from one that is outrun.
 *
 * <p>Fires when 1,000 documents have expired, the oldest an hour ago, or when 1,000 hold no date. Either must be read
 * twice, 65 seconds apart, so that a new index has time to catch up.
 *
 * <p>Clears when under 1,000 are left, or the oldest expired under half an hour ago.
 */
public final class TtlBacklog extends Detector {
    private static final Threshold OVERDUE =
            new Threshold("max_overdue", SECONDS, 3600, "Reported when the oldest document expired this long ago.");
    private static final Metric BACKLOG = Metric.of(
            "ttl_expired_documents",
            "Documents that are minutes past their expiry, in all collections that have been read.");
    private static final EvidenceKey<Double> EXPIRED = EvidenceKey.amount("expired_documents", COUNT);
    private static final EvidenceKey<Double> AGE = EvidenceKey.amount("overdue_seconds", SECONDS);
    private static final EvidenceKey<String> INDEX = EvidenceKey.text("index");
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "ttl_backlog", "Expired documents pile up", DetectorSpec.Scope.COLLECTION)
            .sees("A TTL index, time series or clustered collection whose documents are not deleted, because "
                    + "the monitor is off or outrun, or because its values are not dates.")
            .cannotSee("A hidden TTL index or a partial one on a time series, which leave the collection unknown. "
                    + "A new TTL index is noticed within about ten minutes. Counts stop at 200,000.")
            .remedy("Look at ttlMonitorEnabled on each primary, and at their logs for TTL errors. The backlog "
                    + "is deleted at full speed once the monitor runs, so first make sure that nobody "
                    + "wants it kept, and delete a large one with the runbook's paced script.")
            .needs(Expiry.class, CollectionStats.class, Catalog.class)
            .uses(MemberStatus.class, CounterReset.class)
            .thresholds(OVERDUE)
            .metrics(BACKLOG)
            .sizedBy(EXPIRED)
            .build();
    private static final Verdict UNCOUNTED =
            Verdict.partial("it has a TTL index that no query can count through, such as a hidden one");
    private static final Condition LATE = Condition.above(OVERDUE).releasedAt(0.5);
    private static final Duration HELD = ofSeconds(65);
    private static final int READINGS = 40;

    private final SubjectMap<ShardId, CounterRate> deletes = memory.cache(counter -> Trend.sizeBytes(READINGS));
    private double expiredInRound;

    public TtlBacklog() {
        super(SPEC);
        on(
                MemberStatus.class,
                (member, assessment) -> member.load().ttlDeletes().stream()
                        .filter(count -> member.primary())
                        .forEach(count -> deletes.touch(new ShardId(member.shard()), () -> new CounterRate(READINGS))
                                .add(member.atMillis(), count)));
        on(
                CounterReset.class,
                (reset, assessment) -> deletes.remove(new ShardId(reset.member().shard())));
    }

    @Override
    public void assess(Assessment assessment) {
        expiredInRound = 0;
        Each.collectionIf(
                assessment,
                Expiry::isReadOf,
                stats -> assessment
                        .read(Expiry.class, stats.namespace())
                        .judge(expiry -> Verdict.all(
                                        expiry.indexes().stream().map(index -> judge(stats, expiry, index, assessment)))
                                .and(expiry.uncounted() ? UNCOUNTED : Verdict.CLEAR)));
        assessment.metrics().put(BACKLOG, expiredInRound);
    }

    private Verdict judge(CollectionStats stats, Expiry expiry, Expiry.OfIndex index, Assessment assessment) {
        Namespace namespace = stats.namespace();
        FindingId id = SPEC.id(namespace, index.name());
        expiredInRound += index.expired();
        boolean behind = index.expired() >= Expiry.MIN_DOCUMENTS && assessment.meets(id, LATE, index.overdueSeconds());
        boolean faulty = behind || index.undated() >= Expiry.MIN_DOCUMENTS;
        Verdict verdict = assessment.when(id, faulty, HELD, expiry.atMillis(), () -> {
            Diagnosis.Builder finding = SPEC.diagnose(id, WARNING)
                    .in(namespace)
                    .with(INDEX, index.name().isEmpty() ? "" : FieldPaths.sayableIndex(index.name()))
                    .with(FIELD, index.path());
            return behind ? backlog(finding, stats, index) : undated(finding, namespace, index, assessment);
        });
        return assessment.findings().apart(id, verdict);
    }

    private Diagnosis backlog(Diagnosis.Builder finding, CollectionStats stats, Expiry.OfIndex index) {
        List<OptionalDouble> rates = stats.shards().keySet().stream()
                .map(shard -> deletes.find(new ShardId(shard))
                        .map(CounterRate::perSecond)
                        .orElse(OptionalDouble.empty()))
                .toList();

        boolean idle = rates.stream().allMatch(rate -> rate.orElse(1) == 0);
        boolean working = rates.stream().allMatch(rate -> rate.orElse(0) > 0);
        String cause = idle == working ? "unknown" : idle ? "not_deleting" : "outrun";
        if (working) {
            finding.remedy("The monitor deletes, but too slowly, and one thread serves every collection. Delete the "
                    + "oldest with the runbook's paced script, and spread the expiry times or keep this "
                    + "data in a time series.");
        }
        return finding.summary((index.cut() ? "At least " : "") + COUNT.format(index.expired()) + " documents in "
                        + stats.namespace()
                        + " have expired and are still there, the oldest for " + SECONDS.format(index.overdueSeconds())
                        + (idle
                                ? "; the TTL monitor is deleting nothing."
                                : working ? "; the TTL monitor is not keeping up." : "."))
                .culprit(cause)
                .with(CAUSE, cause)
                .headline(EXPIRED, index.expired())
                .with(AGE, Math.rint(index.overdueSeconds()))
                .confirmedBy(oldest(stats.namespace(), index));
    }

    /** Shows the first documents in the order in which they expire. */
    private static Confirm oldest(Namespace namespace, Expiry.OfIndex index) {
        Confirm find =
                Confirm.on(namespace).code(".find({}, {").path("", index.path()).code(": 1})");
        if (index.name().isEmpty()) {
            return find.code(".limit(5)");
        }
        return new Confirm(
                find.text() + ".hint(" + Confirm.quote(index.name()) + ").limit(5)",
                find.redactedText() + ".hint(" + Confirm.quote(FieldPaths.sayableIndex(index.name())) + ").limit(5)");
    }

    private static Diagnosis undated(
            Diagnosis.Builder finding, Namespace namespace, Expiry.OfIndex index, Assessment assessment) {
        return finding.summary("At least " + COUNT.format(index.undated()) + " documents in " + namespace
                        + " never expire, because " + assessment.sayable(namespace, index.path())
                        + " holds a string or a number where its TTL index needs a date.")
                .culprit("not_dates")
                .with(CAUSE, "not_dates")
                .headline(DOCUMENT_COUNT, index.undated())
                .remedy("Have the application write dates. Then convert the old values with the runbook's "
                        + "script. Do not improvise: seconds since 1970 that are read as milliseconds "
                        + "have all expired, and are deleted within a minute.")
                .confirmedBy(Confirm.on(namespace)
                        .code(".find({")
                        .path("", index.path())
                        .code(": {$type: [\"string\", \"number\"]}}, {_id: 1}).limit(5)"));
    }
}
