package io.mongowatch.detect.write;

import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_KEY;
import static io.mongowatch.finding.EvidenceKeys.ESTIMATED;
import static io.mongowatch.finding.EvidenceKeys.FIELD;
import static io.mongowatch.finding.EvidenceKeys.OPLOG_RATE;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.BYTES_PER_SECOND;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.KIB;
import static io.mongowatch.model.Unit.MIB;
import static java.time.Duration.ofSeconds;
import static java.util.Objects.requireNonNullElse;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Answer;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Scoped;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.Condition;
import io.mongowatch.signal.RateWindow;
import io.mongowatch.signal.SubjectMap;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Counts, for each collection and top-level field, the writes that carry one large value whole, where a delta would
 * have been a few hundred bytes. It fires on a few of them in a minute of event time, spread over at least ten seconds,
 * because a few in one instant are a one-off job. It clears after a whole minute with none.
 */
public final class ArrayRewrite extends Detector {
    private static final Threshold SIZE =
            new Threshold("min_bytes", BYTES, 256 * KIB, "A write counts when one value in it is this large.");
    private static final Threshold WRITES = new Threshold("min_writes", COUNT, 3, "How many such writes in a minute.");
    private static final Metric RATE = Metric.perCollection(
            "rewrite_oplog_bytes_per_second", "Oplog taken by writes that carry a large value whole.");
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "array_rewrite", "Whole array rewritten on each change", DetectorSpec.Scope.COLLECTION)
            .sees("Updates that send a large array, or the whole document, to the oplog again and again.")
            .cannotSee("Which code does it: the events of an ORM save, $pull, $pop and a capped $push look the same.")
            .remedy(
                    "Change single elements with $push or a positional $set, or give each element its own document. With an ORM, turn on its dirty-field tracking; check first that no code relies on the save overwriting concurrent changes.")
            .needs(WriteBatch.class)
            .uses(Probe.SizeFields.class, Answer.FieldSizes.class, Gap.class)
            .warmup(ofSeconds(15))
            .thresholds(SIZE, WRITES)
            .metrics(RATE)
            .sizedBy(OPLOG_RATE)
            .build();

    private static final EvidenceKey<Double> BYTES_PER_WRITE = EvidenceKey.amount("bytes_per_write", BYTES);
    private static final EvidenceKey<String> POSSIBLE_CAUSES = EvidenceKey.text("possible_causes");
    private static final int WINDOW_SECONDS = 60;
    private static final long MIN_SPREAD_MILLIS = 10_000;
    private static final int IGNORED_BYTES = 1024;

    private final SubjectMap<Place, Rewrites> rewrites =
            memory.map(MIB, seen -> 2 * RateWindow.BYTES + 1024 + seen.document.sizeBytes());

    private long gapMillis;

    /** The root is empty for whole documents. */
    private record Place(@Override Namespace subject, String root) implements Scoped {}

    private static final class Rewrites {
        final RateWindow count = new RateWindow();
        final RateWindow bytes = new RateWindow();
        final long firstMillis;
        DocumentId document;
        boolean hasKey;
        long lastMillis;
        long sampledMillis;
        /** Null for whole documents, until the probe for their largest field has answered. */
        @Nullable
        String field;

        Rewrites(Write first) {
            firstMillis = first.atMillis();
            document = new DocumentId(first.namespace(), first.key());
        }
    }

    public ArrayRewrite() {
        super(SPEC);
        on(Gap.class, (gap, assessment) -> gapMillis = assessment.now());
        on(WriteBatch.class, (batch, assessment) -> batch.events().forEach(write -> take(write, assessment)));
        on(
                Answer.FieldSizes.class,
                (answer, assessment) -> rewrites.find(
                                new Place(answer.document().namespace(), ""))
                        .filter(whole -> whole.field == null)
                        .ifPresent(whole -> whole.field = answer.largestField()));
    }

    private void take(Write write, Assessment assessment) {
        int whole = write.op() == Write.Op.REPLACE ? write.bytes() : write.largestBytes();
        if (whole < IGNORED_BYTES
                || whole < assessment.limit(SIZE, write.namespace())
                || FieldPaths.trailingIndex(write.largestPath()) >= 0) {
            return;
        }
        Place place = new Place(write.namespace(), FieldPaths.root(write.largestPath()));
        Rewrites seen = rewrites.find(place).orElseGet(() -> new Rewrites(write));
        seen.count.add(write.atMillis(), write.weight());
        seen.bytes.add(write.atMillis(), (double) write.oplogBytes());
        seen.document = new DocumentId(write.namespace(), write.key());
        seen.hasKey = write.hasKey();
        seen.lastMillis = write.atMillis();
        if (write.weight() > 1) {
            seen.sampledMillis = write.atMillis();
        }
        if (write.op() == Write.Op.UPDATE) {
            seen.field = write.largestPath();
        }
        rewrites.put(place, seen);
    }

    @Override
    public void assess(Assessment assessment) {
        long end = assessment.streams().throughMillis();
        rewrites.removeIf((place, seen) -> seen.count.isIdle(end));
        Map<Namespace, Verdict> verdicts = new HashMap<>();
        rewrites.entries()
                .forEach((place, seen) ->
                        verdicts.merge(place.subject(), judge(place, seen, end, assessment), Verdict::and));
        assessment.eachCollection(
                verdicts.keySet(),
                namespace -> verdicts.getOrDefault(namespace, Verdict.CLEAR).and(wholeWindow(namespace, assessment)));
    }

    /** A finding from before a restart or a gap is over only after a whole window without a rewrite. */
    private Verdict wholeWindow(Namespace namespace, Assessment assessment) {
        return Math.min(assessment.runningSeconds(), assessment.secondsSince(gapMillis)) < WINDOW_SECONDS
                        && !assessment.openFindings(namespace).isEmpty()
                ? Verdict.warming("not watched for a whole minute yet")
                : Verdict.CLEAR;
    }

    private static Verdict judge(Place place, Rewrites seen, long end, Assessment assessment) {
        Namespace namespace = place.subject();
        long until = Math.max(end, seen.lastMillis) + 1000;
        double count = seen.count.sum(until, WINDOW_SECONDS);
        double bytes = seen.bytes.sum(until, WINDOW_SECONDS);
        double rate = bytes / Math.max(5, Math.min(WINDOW_SECONDS, (until - seen.firstMillis) / 1000.0));
        assessment.metrics().put(RATE, rate, namespace);
        if (seen.field == null && seen.hasKey && assessment.covers(namespace)) {
            assessment.askForDetail(new Probe.SizeFields(seen.document));
        }
        FindingId id = SPEC.id(namespace, place.root());
        boolean open = assessment.isOpen(id);
        Condition repeated = Condition.above(Math.max(1, assessment.limit(WRITES, namespace)))
                .clearsBelow(1);
        if (!repeated.isMetBy(count, open) || (!open && seen.lastMillis - seen.firstMillis < MIN_SPREAD_MILLIS)) {
            return Verdict.CLEAR;
        }
        boolean wholeDocuments = place.root().isEmpty();
        String field = requireNonNullElse(seen.field, "");
        return Verdict.firing(SPEC.diagnose(id, WARNING)
                .in(namespace)
                .summary("Writes to " + namespace + " send "
                        + (wholeDocuments ? "whole documents" : "the whole of " + place.root()) + " each time: "
                        + BYTES.format(bytes / count) + " of oplog per write, " + BYTES_PER_SECOND.format(rate)
                        + " in all.")
                .culprit(FieldPaths.root(field))
                .with(FIELD, field)
                .with(DOCUMENT_KEY, seen.hasKey ? seen.document.key() : null)
                .headline(BYTES_PER_WRITE, bytes / count)
                .with(OPLOG_RATE, rate)
                .with(ESTIMATED, until - seen.sampledMillis < WINDOW_SECONDS * 1000L)
                .with(
                        POSSIBLE_CAUSES,
                        wholeDocuments
                                ? "an ORM save, or replaceOne"
                                : "an ORM save; $set of the whole value; $pull or $pop; $push with $slice, $sort or $position; $addToSet before 8.0")
                .confirmedBy(Confirm.sizeOf(seen.document)));
    }
}
