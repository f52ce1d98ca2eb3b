package io.mongowatch.detect.write;

import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_KEY;
import static io.mongowatch.finding.EvidenceKeys.FIELD;
import static io.mongowatch.finding.EvidenceKeys.WRITE_RATE;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.MIB;
import static io.mongowatch.model.Unit.PER_SECOND;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.WriteConflicts;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.CounterRate;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.Trend;
import java.time.Duration;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;

/**
 * The storage engine counts a collection's write conflicts, and the stream shows which document is updated most. It fires when,
 * for twenty seconds, the conflicts are over their limit and five times that document's successful updates, so that most
 * attempts on it fail. It clears at half of either. Conflicts in which no document stands out are unknown.
 */
public final class HotDocument extends Detector {
    private static final Threshold RATE =
            new Threshold("min_conflicts", PER_SECOND, 10, "Fewer write conflicts in a collection are not judged.");
    private static final Metric CONFLICTS =
            Metric.of("write_conflicts_per_second", "Write conflicts in all the collections that have been read.");
    private static final EvidenceKey<Double> CONFLICT_RATE = EvidenceKey.amount("conflicts_per_second", PER_SECOND);
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "hot_document", "Writers fight over one document", DetectorSpec.Scope.COLLECTION)
            .sees(
                    "A document on which most writes meet a write conflict, as when many transactions update one counter.")
            .cannotSee(
                    "The server counts conflicts by collection, so the document is the most updated one there. Conflicts between inserts of one key name none.")
            .remedy(
                    "Take this update out of the transaction, or make it the last step. Better still, spread it over several documents and sum them when reading.")
            .needs(WriteConflicts.class, WriteBatch.class)
            .warmup(ofSeconds(15))
            .thresholds(RATE)
            .metrics(CONFLICTS)
            .sizedBy(CONFLICT_RATE)
            .blames(Blame::updatesCulprit)
            .build();
    /** The server tries a plain write again at once, so a few that meet make several conflicts each and do no harm. */
    private static final double CONFLICTS_PER_WRITE = 5;
    /** Conflicts that are fewer than this, against all of a collection's updates, may be spread over its documents. */
    private static final double MIN_SHARE = 0.1;

    private static final int READINGS = 4;
    private static final Duration HELD = ofSeconds(20);

    private final SubjectMap<Namespace, CounterRate> conflicts =
            memory.cache(MIB, counter -> Trend.sizeBytes(READINGS));
    private final SubjectMap<Namespace, BusiestDocument> contended =
            memory.map(MIB, busiest -> BusiestDocument.SIZE_BYTES);

    public HotDocument() {
        super(SPEC);
        on(WriteConflicts.class, this::take);
        on(WriteBatch.class, (batch, assessment) -> {
            if (!contended.isEmpty()) {
                batch.events().stream()
                        .filter(write ->
                                write.hasKey() && (write.op() == Write.Op.UPDATE || write.op() == Write.Op.REPLACE))
                        .forEach(write -> contended.find(write.namespace()).ifPresent(busiest -> busiest.take(write)));
            }
        });
    }

    private void take(WriteConflicts counted, Assessment assessment) {
        Namespace namespace = counted.subject();
        if (counted.total() == 0 && conflicts.get(namespace) == null && !assessment.isOpen(SPEC.id(namespace))) {
            return;
        }
        CounterRate counter = conflicts.touch(namespace, () -> new CounterRate(READINGS));
        counter.add(counted.atMillis(), counted.total());
        if (counter.perSecond().orElse(0) >= assessment.limit(RATE, namespace) / 2) {
            contended.touch(namespace, BusiestDocument::new);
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
                                .mapToDouble(counter -> counter.perSecond().orElse(0))
                                .sum());
        Set<Namespace> judged = new HashSet<>(contended.keys());
        judged.addAll(assessment.unreadable(WriteConflicts.class));
        assessment.eachCollection(
                judged,
                namespace -> assessment
                        .recall(WriteConflicts.class, namespace, conflicts.find(namespace))
                        .judge(counter -> judge(namespace, counter, assessment)));
    }

    private Verdict judge(Namespace namespace, CounterRate counter, Assessment assessment) {
        if (counter.perSecond().isEmpty()) {
            return Verdict.warming("its conflicts have been read only once");
        }
        FindingId id = SPEC.id(namespace);
        double rate = counter.perSecond().getAsDouble();
        double easing = assessment.isOpen(id) ? 0.5 : 1;
        BusiestDocument busiest = contended.get(namespace);
        if (busiest == null || rate < easing * assessment.limit(RATE, namespace)) {
            return Verdict.CLEAR;
        }
        long streamed = assessment.streams().throughMillis();
        Optional<Write> hot = busiest.standingOut(streamed);
        double writes = busiest.leaderWritesPerSecond(streamed);
        if (hot.isEmpty() || rate < easing * MIN_SHARE * busiest.writesPerSecond(streamed)) {
            return Verdict.partial("it has write conflicts, but no document stands out");
        }
        return assessment.when(
                id,
                rate >= easing * CONFLICTS_PER_WRITE * writes,
                HELD,
                counter.lastMillis(),
                () -> diagnose(hot.get(), rate, writes));
    }

    private static Diagnosis diagnose(Write update, double conflicts, double writes) {
        Namespace namespace = update.namespace();
        String root = FieldPaths.root(update.largestPath());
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
                .confirmedBy(
                        Confirm.on(namespace)
                                .code(
                                        ".aggregate([{$collStats: {storageStats: {}}}, {$project: {shard: 1, conflicts: \"$storageStats.wiredTiger.transaction.update conflicts\"}}])"));
    }
}
