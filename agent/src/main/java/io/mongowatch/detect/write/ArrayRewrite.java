package io.mongowatch.detect.write;

import static io.mongowatch.finding.EvidenceKeys.OPLOG_RATE;
import static io.mongowatch.model.Severity.INFO;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.BYTES_PER_SECOND;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.KIB;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Each;
import io.mongowatch.finding.AlertRule;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Verdict;
import io.mongowatch.ledger.write.Place;
import io.mongowatch.model.Answer;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.write.CollectionWrites;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.Condition;
import io.mongowatch.signal.SubjectMap;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Reads the writes that carry a value whole, where a delta would have taken a few hundred bytes, and sums them for each
 * collection and top-level field.
 *
 * <p>Fires when in a minute three of them carry 256 KiB each, or those of 32 KiB make 512 KiB of oplog a second. They
 * must be spread over ten seconds, because a few in one instant are a one-off job. A string or binary value has no
 * delta to send, so that is only context.
 *
 * <p>Clears when a whole minute has had no large one, and under half that rate.
 */
public final class ArrayRewrite extends Detector {
    private static final Threshold SIZE = new Threshold(
            "min_bytes", BYTES, 256 * KIB, "A few writes are enough when one value in each is this large.");
    private static final Threshold FLOW = new Threshold(
            "min_rate",
            BYTES_PER_SECOND,
            512 * KIB,
            "Oplog a second from values of 32 KiB or more. Under a quarter of it, a finding does not alert.");
    private static final Threshold WRITES = new Threshold("min_writes", COUNT, 3, "How many such writes in a minute.");
    private static final Metric RATE = Metric.perCollection(
            "rewrite_oplog_bytes_per_second", "Oplog taken by writes that carry a large value whole.");
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "array_rewrite", "Whole array rewritten on each change", DetectorSpec.Scope.COLLECTION)
            .sees("Updates that send a large array, or the whole document, to the oplog again and again.")
            .cannotSee("Which code does it: the events of an ORM save, $pull, $pop and a capped $push look the same.")
            .remedy("Change single elements with $push or a positional $set, or give each element its own"
                    + " document. With an ORM, turn on its dirty-field tracking; check first that no code relies"
                    + " on the save overwriting concurrent changes.")
            .needs(WriteBatch.class)
            .uses(Probe.SizeFields.class, Answer.FieldSizes.class)
            .warmup(ofSeconds(15))
            .window(ofSeconds(Rewrites.WINDOW_SECONDS), "not watched for a whole minute yet")
            .thresholds(SIZE, WRITES, FLOW)
            .metrics(RATE)
            .sizedBy(OPLOG_RATE)
            .looksBack(DetectorSpec.Past.REPLAYED)
            .blames(Blame::updatesCulprit)
            .build();

    private static final Condition FLOWING = Condition.above(FLOW).releasedAt(0.5);
    private static final Condition SPREAD_SECONDS = Condition.above(10).onlyToOpen();

    /** A new finding waits this long for the kind of its value, which decides its severity. */
    private static final Condition PROBED_SECONDS = Condition.above(5).onlyToOpen();

    private static final int IGNORED_BYTES = 1024;
    private static final double SUMMED_BYTES = 32.0 * KIB;

    private final SubjectMap<Place, Rewrites> rewrites = memory.map(Rewrites::sizeBytes);

    public ArrayRewrite() {
        super(SPEC);
        on(
                WriteBatch.class,
                (batch, assessment) -> batch.summary().collections().forEach(each -> take(each, assessment)));
        on(Answer.FieldSizes.class, (answer, assessment) -> rewrites.values().forEach(seen -> seen.measured(answer)));
    }

    private void take(CollectionWrites written, Assessment assessment) {
        double large = assessment.limit(SIZE, written.namespace());
        double least = Math.max(IGNORED_BYTES, Math.min(SUMMED_BYTES, large));
        for (Write write : written.carrying(least)) {
            int whole = write.op() == Write.Op.REPLACE ? write.bytes() : write.largestBytes();
            if (whole >= least && FieldPaths.trailingIndex(write.largestPath()) < 0) {
                Place place = new Place(write.namespace(), false, FieldPaths.root(write.largestPath()));
                Rewrites seen = rewrites.find(place).orElseGet(() -> new Rewrites(place, write));
                seen.add(write, whole >= large);
                rewrites.put(place, seen);
            }
        }
    }

    @Override
    public void assess(Assessment assessment) {
        long streamed = assessment.streams().throughMillis();
        rewrites.removeIf((place, seen) -> seen.isIdle(streamed));
        Map<Namespace, Verdict> verdicts = new HashMap<>();
        rewrites.entries()
                .forEach((place, seen) ->
                        verdicts.merge(place.subject(), judge(place, seen, streamed, assessment), Verdict::and));
        Each.collection(assessment, verdicts.keySet(), namespace -> verdicts.getOrDefault(namespace, Verdict.CLEAR));
    }

    private static Verdict judge(Place place, Rewrites seen, long streamed, Assessment assessment) {
        Namespace namespace = place.subject();
        Rewrites.Cost cost = seen.cost(streamed);
        assessment.metrics().put(RATE, cost.bytesPerSecond(), namespace);
        FindingId id = SPEC.id(namespace, place.root());
        double writes = Math.max(1, assessment.limit(WRITES, namespace));
        boolean repeated = assessment.meets(id, Condition.above(writes).releasedAt(1 / writes), cost.largeWrites());
        boolean flowing = assessment.meets(id, FLOWING, cost.bytesPerSecond());
        if (cost.writes() == 0 || !(repeated || flowing)) {
            return Verdict.CLEAR;
        }
        if (assessment.covers(namespace)) {
            seen.probe(assessment.now()).ifPresent(assessment::askForDetail);
        }
        if (!assessment.meets(id, SPREAD_SECONDS, flowing ? seen.seconds() : seen.largeSeconds())) {
            return Verdict.CLEAR;
        }
        if (seen.blob.isEmpty() && !assessment.meets(id, PROBED_SECONDS, assessment.secondsSince(seen.probedMillis))) {
            return Verdict.warming("the kind of value that it rewrites is not known yet");
        }
        // Until the kind of value is known again after a restart, the finding keeps its severity.
        boolean blob = seen.blob.orElse(
                assessment.findings().lastSaid(id).map(Diagnosis::severity).equals(Optional.of(INFO)));
        Diagnosis.Builder finding = SPEC.diagnose(id, blob ? INFO : WARNING)
                .alerts(
                        cost.bytesPerSecond() >= assessment.limit(FLOW, namespace) / 4
                                ? AlertRule.WHEN_LASTING
                                : AlertRule.NEVER);
        return Verdict.firing(seen.describe(finding, cost, blob, assessment));
    }
}
