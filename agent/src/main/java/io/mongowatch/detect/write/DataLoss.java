package io.mongowatch.detect.write;

import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_COUNT;
import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.RATIO;
import static io.mongowatch.model.Unit.SECONDS;
import static java.time.Duration.ofSeconds;
import static java.util.Objects.requireNonNull;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Each;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.OpenFinding;
import io.mongowatch.finding.Verdict;
import io.mongowatch.ledger.write.BulkWrites;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.collection.OwnRead;
import io.mongowatch.model.member.CounterReset;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.operation.Operations;
import io.mongowatch.model.write.CollectionRemoval;
import io.mongowatch.model.write.Removals;
import io.mongowatch.model.write.WriteBatch;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Reads the count and the use of each collection with 10,000 documents, its drops and deletes, and the logs.
 *
 * <p>Fires when one that applications use is dropped, or loses 90% of its documents to one delete or a few. Expiry, a
 * queue that drains, a rename and a move do not count. One filled within the last hour is scratch, unless it has since
 * been in steady use for a minute and is not named as temporary.
 *
 * <p>Is critical if the collection is older than that, and was used in the last hour.
 *
 * <p>Clears when the collection has regained 90% of what it lost. Otherwise it ends after an hour as "no repair seen".
 */
public final class DataLoss extends Detector {
    static final Threshold DOCUMENTS =
            new Threshold("min_documents", COUNT, 10_000, "Smaller collections are not followed.");
    static final Threshold SHARE =
            new Threshold("min_share", RATIO, 0.9, "The share of its documents that a collection must lose.");
    static final Threshold AGE = new Threshold(
            "min_age", SECONDS, 3600, "A collection that was made, or filled, more recently may be scratch.");
    private static final Threshold LISTED =
            new Threshold("listed_for", SECONDS, 3600, "How long it stays listed if the documents do not come back.");
    private static final Metric LOST = Metric.of("lost_documents", "Documents lost in all the losses that are listed.");
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "data_loss", "A collection in use was dropped or emptied", DetectorSpec.Scope.COLLECTION)
            .sees("A large collection that applications use is dropped, alone or with its database, or loses nearly"
                    + " all its documents at once; with the time, the application, and how long the"
                    + " oplog reaches back.")
            .cannotSee("A loop of small deletes or a wrong TTL index, which mass_change lists. A rename or $out that"
                    + " replaces a collection. Reads that only secondaries serve, or only an index, do not count as"
                    + " use. The application behind a drop is known only from the primary's log.")
            .remedy("If nobody meant this, stop what did it, and save the oplog now. Restore a backup to another"
                    + " deployment, up to just before lost_at, and copy the missing documents back from there. Never"
                    + " restore over live data. If it is meant, announce the next with an expect rule.")
            .needs(
                    WriteBatch.class,
                    CollectionRemoval.class,
                    CollectionStats.class,
                    CollectionWork.class,
                    Catalog.class)
            .uses(Removals.Find.class, Removals.class, Operations.class, OwnRead.class)
            .uses(MemberStatus.class, CounterReset.class)
            .judges(BulkWrites.SPEC)
            .warmup(ofSeconds(10))
            .relists(
                    (open, assessment) ->
                            assessment.limit(LISTED, open.subject().namespace()),
                    Repair::notSeen)
            .thresholds(DOCUMENTS, SHARE, AGE, LISTED)
            .metrics(LOST)
            .sizedBy(DOCUMENT_COUNT)
            .build();

    /** A backup lacks the newest documents. */
    private static final double REFILLED_SHARE = 0.9;

    private final LossInquiries inquiries = new LossInquiries(memory);
    private final LossWords words = new LossWords();

    /** A plain map, since a loss must outlast its collection. */
    private final Map<Namespace, Loss> listed = new BoundedMap<>(LossInquiries.MAX_LOSSES);

    public DataLoss() {
        super(SPEC);
        on(CollectionStats.class, inquiries::counted);
        on(CollectionRemoval.class, inquiries::removed);
        on(Catalog.class, inquiries::catalogued);
        on(CollectionWork.class, inquiries.holdings::take);
        on(WriteBatch.class, inquiries.holdings::take);
        on(OwnRead.class, inquiries.holdings::take);
        on(Removals.class, inquiries::searched);
        on(Removals.class, (removals, assessment) -> words.take(removals));
        on(MemberStatus.class, (member, assessment) -> words.take(member));
    }

    @Override
    public void assess(Assessment assessment) {
        inquiries.pursue(assessment).forEach(loss -> listed.putIfAbsent(loss.namespace, loss));
        Map<Namespace, Diagnosis> losses = new HashMap<>();
        listed.forEach((namespace, loss) -> losses.put(namespace, diagnose(loss, assessment)));
        Map<Namespace, Verdict> verdicts = new HashMap<>();
        for (Namespace suspect : inquiries.suspects()) {
            verdicts.put(suspect, Verdict.warming("it may have lost its documents, which is being checked"));
        }
        losses.forEach((namespace, loss) -> verdicts.put(namespace, Verdict.firing(loss)));
        for (OpenFinding open : assessment.findings().all()) {
            Namespace namespace = requireNonNull(open.subject().namespace());
            Diagnosis loss = losses.getOrDefault(namespace, open.diagnosis());
            if (!Repair.isSeen(loss)) {
                losses.put(namespace, loss);
                long sinceMillis =
                        listed.containsKey(namespace) ? listed.get(namespace).provedMillis : open.startedMillis();
                ending(namespace, loss, sinceMillis, assessment).ifPresent(last -> {
                    verdicts.put(namespace, last);
                    listed.remove(namespace);
                    losses.remove(namespace);
                });
            }
        }
        listed.values().removeIf(loss -> hasHadItsTime(loss.namespace, loss.provedMillis, assessment));
        double lost = losses.values().stream()
                .mapToDouble(loss -> loss.get(DOCUMENT_COUNT).orElse(0.0))
                .sum();
        assessment.metrics().put(LOST, lost);
        judgeAll(verdicts, assessment);
    }

    /** The last verdict on a loss that is over. One that is filled again fires once more, to say how it ends. */
    private static Optional<Verdict> ending(
            Namespace namespace, Diagnosis loss, long sinceMillis, Assessment assessment) {
        if (hasHadItsTime(namespace, sinceMillis, assessment)) {
            // Left to itself, a dropped collection's finding would end as one that went with its subject.
            assessment.findings().conclude(loss);
            return Optional.of(Verdict.CLEAR);
        }
        double refilled = loss.get(LossWords.LEFT).orElse(0.0)
                + REFILLED_SHARE * loss.get(DOCUMENT_COUNT).orElse(0.0);
        return LossInquiries.countSince(namespace, sinceMillis, assessment)
                .filter(count -> count >= refilled)
                .map(count -> Verdict.firing(Repair.seen(loss)));
    }

    private static boolean hasHadItsTime(Namespace namespace, long sinceMillis, Assessment assessment) {
        return assessment.secondsSince(sinceMillis) > assessment.limit(LISTED, namespace);
    }

    /** A loss is judged whether or not its collection still exists. Any other is clear only while it is counted. */
    private static void judgeAll(Map<Namespace, Verdict> losses, Assessment assessment) {
        losses.forEach((namespace, verdict) -> {
            if (assessment.covers(namespace)) {
                assessment.judge(namespace, verdict);
            }
        });
        Optional<Catalog> catalog = assessment.read(Catalog.class).ifKnown();
        Each.collection(
                assessment,
                namespace -> losses.containsKey(namespace)
                                || catalog.filter(known -> known.rulesOut(namespace))
                                        .isPresent()
                        ? Verdict.CLEAR
                        : assessment.read(CollectionStats.class, namespace).whetherKnown());
    }

    private Diagnosis diagnose(Loss loss, Assessment assessment) {
        inquiries.update(loss, assessment);
        boolean critical = !loss.young && loss.use == Standing.Use.PRESENT;
        Diagnosis.Builder finding = SPEC.diagnose(SPEC.id(loss.namespace), critical ? CRITICAL : WARNING);
        return words.describe(finding, loss, assessment.now());
    }
}
