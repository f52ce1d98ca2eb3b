package io.mongowatch.detect.write;

import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_KEY;
import static io.mongowatch.finding.EvidenceKeys.ESTIMATED;
import static io.mongowatch.finding.EvidenceKeys.FIELD;
import static io.mongowatch.finding.EvidenceKeys.WRITE_RATE;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.PER_SECOND;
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
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.WriteConflicts;
import io.mongowatch.model.write.CollectionWrites;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.Condition;
import io.mongowatch.signal.SubjectMap;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.DoublePredicate;

/**
 * Reads each collection's write conflicts, and which of its documents the stream shows updated most.
 *
 * <p>Fires when there have been 10 conflicts a second for 20 seconds of the last minute, and most attempts on that
 * document fail. For transactions that takes one conflict for each update that gets through. For plain writes, which
 * the server retries by itself, it takes twenty. Conflicts that cannot be laid to one document are unknown.
 *
 * <p>Clears when the rate of conflicts, or their number for each update, falls to half of that.
 */
public final class HotDocument extends Detector {
    private static final Threshold RATE =
            new Threshold("min_conflicts", PER_SECOND, 10, "Fewer write conflicts in a collection are not judged.");
    private static final Metric CONFLICTS =
            Metric.of("write_conflicts_per_second", "Write conflicts in all the collections that have been read.");
    private static final EvidenceKey<Double> CONFLICT_RATE = EvidenceKey.amount("conflicts_per_second", PER_SECOND);
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "hot_document", "Writers fight over one document", DetectorSpec.Scope.COLLECTION)
            .sees("A document on which most writes meet a write conflict, as when many transactions update one"
                    + " counter.")
            .cannotSee("The server counts conflicts by collection, so the document is the most updated one there."
                    + " Conflicts between inserts of one key name no document, and leave the collection unknown.")
            .remedy("Make this update the transaction's last step. Better still, spread the value over several"
                    + " documents and sum them when reading.")
            .needs(WriteConflicts.class, WriteBatch.class)
            .warmup(ofSeconds(15))
            .thresholds(RATE)
            .metrics(CONFLICTS)
            .sizedBy(CONFLICT_RATE)
            .blames(Blame::updatesCulprit)
            .build();

    private static final String CONFLICTS_BY_SHARD = ".aggregate([{$collStats: {storageStats: {}}},"
            + " {$project: {shard: 1, conflicts: \"$storageStats.wiredTiger.transaction.update conflicts\"}}])";

    /** A conflict aborts a transaction, so with as many conflicts as commits half of all attempts fail. */
    private static final double CONFLICTS_PER_TRANSACTION = 1;

    /** The server tries a plain write again at once, so a few that meet make several conflicts each and do no harm. */
    private static final double CONFLICTS_PER_WRITE = 20;

    /** What such retries can explain. Five writers on a busy machine make about seven. */
    private static final double RETRIES_PER_WRITE = 10;

    /** Conflicts that are fewer than this, against all updates of the same sort, may be spread over many documents. */
    private static final double MIN_SHARE = 0.1;

    private static final int RECENT_SECONDS = 15;
    private static final double RELEASE = 0.5;
    private static final Condition CONTENDED = Condition.above(RATE).releasedAt(RELEASE);
    private static final Condition LASTED_SECONDS = Condition.above(20).onlyToOpen();

    private final SubjectMap<Namespace, Contention> conflicts = memory.cache(counter -> Contention.SIZE_BYTES);
    private final SubjectMap<Namespace, Updates> contended = memory.windows(updates -> 2 * BusiestDocument.SIZE_BYTES);

    /** Transactions are counted apart, so that heavy plain traffic cannot hide the document that they fight over. */
    private record Updates(BusiestDocument inTransactions, BusiestDocument plain) {
        Updates() {
            this(new BusiestDocument(), new BusiestDocument());
        }

        void take(Write write) {
            if (write.hasKey() && write.changesInPlace()) {
                (write.writer().isTransaction() ? inTransactions : plain).take(write);
            }
        }
    }

    public HotDocument() {
        super(SPEC);
        on(WriteConflicts.class, this::take);
        on(WriteBatch.class, (batch, assessment) -> {
            // Only the few collections with conflicts are followed write by write.
            for (CollectionWrites written : batch.summary().collections()) {
                contended
                        .find(written.namespace())
                        .ifPresent(updates -> written.writes().forEach(updates::take));
            }
        });
    }

    private void take(WriteConflicts counted, Assessment assessment) {
        Namespace namespace = counted.subject();
        if (counted.total() == 0
                && conflicts.get(namespace) == null
                && assessment.findings().find(SPEC.id(namespace)).isEmpty()) {
            return;
        }
        Contention counter = conflicts.touch(namespace, Contention::new);
        counter.add(counted.atMillis(), counted.total());
        if (counter.secondsOver(assessment.limit(RATE, namespace) * RELEASE) > 0) {
            contended.touch(namespace, Updates::new);
        } else {
            contended.remove(namespace);
        }
    }

    @Override
    public void assess(Assessment assessment) {
        assessment
                .metrics()
                .put(
                        CONFLICTS,
                        conflicts.values().stream()
                                .mapToDouble(counter -> counter.perSecond(RECENT_SECONDS))
                                .sum());
        Set<Namespace> judged = new HashSet<>(contended.keys());
        judged.addAll(assessment.unreadable(WriteConflicts.class));
        Each.collection(
                assessment,
                judged,
                namespace -> assessment
                        .recall(WriteConflicts.class, namespace, conflicts.find(namespace))
                        .judge(counter -> judge(namespace, counter, assessment)));
    }

    private Verdict judge(Namespace namespace, Contention counter, Assessment assessment) {
        if (!counter.hasRate()) {
            return Verdict.warming("its conflicts have been read only once");
        }
        FindingId id = SPEC.id(namespace);
        double limit = assessment.limit(id, CONTENDED);
        Updates updates = contended.get(namespace);
        if (updates == null || counter.perSecond(RECENT_SECONDS) < limit) {
            return Verdict.CLEAR;
        }
        Verdict verdict = blame(id, updates, counter.perSecond(Contention.RATED_SECONDS), assessment);
        return verdict.firing().isEmpty() || assessment.meets(id, LASTED_SECONDS, counter.secondsOver(limit))
                ? verdict
                : Verdict.warming("over its threshold, but not yet for long enough");
    }

    private static Verdict blame(FindingId id, Updates updates, double conflicts, Assessment assessment) {
        long streamed = assessment.streams().throughMillis();
        DoublePredicate reach =
                least -> assessment.meets(id, Condition.above(least).releasedAt(RELEASE), conflicts);
        Optional<Write> transactional = suspect(updates.inTransactions(), reach, streamed);
        Optional<Write> plain = suspect(updates.plain(), reach, streamed);
        double commits = updates.inTransactions().busyWritesPerSecond(streamed);
        double writes = updates.plain().busyWritesPerSecond(streamed);
        if (transactional.isPresent() && reach.test(CONFLICTS_PER_TRANSACTION * commits)) {
            return plain.isPresent() && !reach.test(RETRIES_PER_WRITE * writes)
                    ? Verdict.partial("its write conflicts may be aborted transactions, or harmless retries")
                    : Verdict.firing(diagnose(transactional.get(), updates.inTransactions(), conflicts, assessment));
        }
        if (transactional.isEmpty() && plain.isPresent() && reach.test(CONFLICTS_PER_WRITE * writes)) {
            return Verdict.firing(diagnose(plain.get(), updates.plain(), conflicts, assessment));
        }
        return plain.isPresent() || transactional.isPresent()
                ? Verdict.CLEAR
                : Verdict.partial("it has write conflicts, but no document stands out");
    }

    private static Optional<Write> suspect(BusiestDocument busiest, DoublePredicate conflictsReach, long streamed) {
        return busiest.standingOut(streamed)
                .filter(write -> conflictsReach.test(MIN_SHARE * busiest.writesPerSecond(streamed)));
    }

    private static Diagnosis diagnose(Write update, BusiestDocument busiest, double conflicts, Assessment assessment) {
        long streamed = assessment.streams().throughMillis();
        double writes = busiest.leaderWritesPerSecond(streamed);
        Namespace namespace = update.namespace();
        String root = assessment.sayable(namespace, update.largestPath());
        return SPEC.diagnose(SPEC.id(namespace), WARNING)
                .in(namespace)
                .summary("Writes to " + namespace + " meet " + COUNT.format(conflicts)
                        + " write conflicts a second, while " + COUNT.format(writes)
                        + " a second get through to its busiest document"
                        + (root.isEmpty() ? "." : ", in the field " + root + "."))
                .culprit(root)
                .with(DOCUMENT_KEY, update.key())
                .with(FIELD, update.largestPath())
                .headline(CONFLICT_RATE, conflicts)
                .with(WRITE_RATE, writes)
                .with(ESTIMATED, busiest.isEstimated(streamed))
                .confirmedBy(Confirm.on(namespace).code(CONFLICTS_BY_SHARD));
    }
}
