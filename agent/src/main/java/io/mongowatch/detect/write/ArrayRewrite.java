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
import static java.time.Duration.ofSeconds;
import static java.util.Objects.requireNonNullElse;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.AlertRule;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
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
import io.mongowatch.model.Severity;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.Condition;
import io.mongowatch.signal.RateWindow;
import io.mongowatch.signal.SubjectMap;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Sums, for each collection and top-level field, the writes that carry a value whole, where a delta would have been a few
 * hundred bytes. It fires when in a minute of event time they make much oplog, or a few of them are very large. They must be
 * spread over at least ten seconds, because a few in one instant are a one-off job. It clears after a whole minute with no
 * large one and under half the rate. A string or binary value has no delta to send, so that is only context.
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
            .remedy(
                    "Change single elements with $push or a positional $set, or give each element its own document. With an ORM, turn on its dirty-field tracking; check first that no code relies on the save overwriting concurrent changes.")
            .needs(WriteBatch.class)
            .uses(Probe.SizeFields.class, Answer.FieldSizes.class, Gap.class)
            .warmup(ofSeconds(15))
            .thresholds(SIZE, WRITES, FLOW)
            .metrics(RATE)
            .sizedBy(OPLOG_RATE)
            .looksBack(DetectorSpec.Past.REPLAYED)
            .blames(Blame::updatesCulprit)
            .build();

    private static final EvidenceKey<Double> BYTES_PER_WRITE = EvidenceKey.amount("bytes_per_write", BYTES);
    private static final EvidenceKey<String> POSSIBLE_CAUSES = EvidenceKey.text("possible_causes");

    /** How the probe begins the paths of a document that is itself a map. */
    private static final String IN_A_MAP = "$$ROOT.";

    private static final int WINDOW_SECONDS = 60;
    private static final long MIN_SPREAD_MILLIS = 10_000;
    private static final double PROBE_SECONDS = 5;
    private static final int IGNORED_BYTES = 1024;
    private static final double SUMMED_BYTES = 32.0 * KIB;

    private final SubjectMap<Place, Rewrites> rewrites =
            memory.map(seen -> 3 * RateWindow.BYTES + 1024 + seen.document.sizeBytes());

    private long gapMillis;

    /** The root is empty for whole documents. */
    private record Place(@Override Namespace subject, String root) implements Scoped {}

    private record Cost(double bytesPerWrite, double bytesPerSecond, boolean estimated) {}

    private static final class Rewrites {
        final RateWindow count = new RateWindow();
        final RateWindow large = new RateWindow();
        final RateWindow bytes = new RateWindow();
        final long firstMillis;
        DocumentId document;
        boolean hasKey;
        /** The document that is asked about, which stays the same until there is an answer. */
        @Nullable
        DocumentId probed;

        long firstLargeMillis;
        long lastMillis;
        long probedMillis;
        long sampledMillis;
        /** Null for whole documents, until the probe for their largest field has answered. */
        @Nullable
        String field;
        /** Whether the value is one string or binary; empty until the probe has answered. */
        Optional<Boolean> blob = Optional.empty();

        /** Whether the document is itself a map, so that even a top-level name is user data. */
        boolean keyed;

        Rewrites(Write first) {
            firstMillis = first.atMillis();
            document = new DocumentId(first.namespace(), first.key());
        }

        String path() {
            String written = requireNonNullElse(field, "");
            return keyed && !written.startsWith(IN_A_MAP) ? IN_A_MAP + written : written;
        }
    }

    public ArrayRewrite() {
        super(SPEC);
        on(Gap.class, (gap, assessment) -> gapMillis = assessment.now());
        on(WriteBatch.class, (batch, assessment) -> batch.events().forEach(write -> take(write, assessment)));
        on(
                Answer.FieldSizes.class,
                (answer, assessment) -> rewrites.entries().forEach((place, seen) -> {
                    if (seen.blob.isEmpty() && answer.document().equals(seen.probed)) {
                        measured(place, seen, answer);
                    }
                }));
    }

    private static void measured(Place place, Rewrites seen, Answer.FieldSizes answer) {
        if (place.root().isEmpty()) {
            seen.field = answer.largestField();
        }
        seen.keyed = answer.largestField().startsWith(IN_A_MAP);
        String field = seen.path();
        seen.blob = Optional.of(answer.blobs().stream().anyMatch(path -> FieldPaths.holds(field, path)));
    }

    private void take(Write write, Assessment assessment) {
        int whole = write.op() == Write.Op.REPLACE ? write.bytes() : write.largestBytes();
        if (whole < IGNORED_BYTES
                || whole < Math.min(SUMMED_BYTES, assessment.limit(SIZE, write.namespace()))
                || FieldPaths.trailingIndex(write.largestPath()) >= 0) {
            return;
        }
        Place place = new Place(write.namespace(), FieldPaths.root(write.largestPath()));
        Rewrites seen = rewrites.find(place).orElseGet(() -> new Rewrites(write));
        seen.count.add(write.atMillis(), write.weight());
        if (whole >= assessment.limit(SIZE, write.namespace())) {
            seen.firstLargeMillis = seen.large.isIdle(write.atMillis()) ? write.atMillis() : seen.firstLargeMillis;
            seen.large.add(write.atMillis(), write.weight());
        }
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
        FindingId id = SPEC.id(namespace, place.root());
        boolean open = assessment.isOpen(id);
        double flow = assessment.limit(FLOW, namespace);
        boolean repeated = Condition.above(Math.max(1, assessment.limit(WRITES, namespace)))
                .clearsBelow(1)
                .isMetBy(seen.large.sum(until, WINDOW_SECONDS), open);
        boolean flowing = Condition.above(flow).clearsBelow(flow / 2).isMetBy(rate, open);
        if (count == 0 || !(repeated || flowing)) {
            return Verdict.CLEAR;
        }
        if (seen.blob.isEmpty() && seen.hasKey && assessment.covers(namespace)) {
            DocumentId probed = requireNonNullElse(seen.probed, seen.document);
            seen.probedMillis = seen.probed == null ? assessment.now() : seen.probedMillis;
            seen.probed = probed;
            assessment.askForDetail(new Probe.SizeFields(probed));
        }
        // Until the kind of value is known again after a restart, the finding keeps its severity.
        Optional<Severity> before =
                assessment.openFinding(id).map(finding -> finding.diagnosis().severity());
        boolean blob = seen.blob.orElse(before.equals(Optional.of(Severity.INFO)));
        if (!open && seen.lastMillis - (flowing ? seen.firstMillis : seen.firstLargeMillis) < MIN_SPREAD_MILLIS) {
            return Verdict.CLEAR;
        }
        if (!open && seen.blob.isEmpty() && assessment.secondsSince(seen.probedMillis) < PROBE_SECONDS) {
            return Verdict.warming("the kind of value that it rewrites is not known yet");
        }
        return Verdict.firing(diagnose(
                id,
                place,
                seen,
                new Cost(bytes / count, rate, until - seen.sampledMillis < WINDOW_SECONDS * 1000L),
                blob,
                flow));
    }

    private static Diagnosis diagnose(FindingId id, Place place, Rewrites seen, Cost cost, boolean blob, double flow) {
        Namespace namespace = place.subject();
        double rate = cost.bytesPerSecond();
        boolean wholeDocuments = place.root().isEmpty();
        String field = seen.path();
        return SPEC.diagnose(id, blob ? Severity.INFO : WARNING)
                .in(namespace)
                .alerts(rate >= flow / 4 ? AlertRule.WHEN_LASTING : AlertRule.NEVER)
                .remedy(
                        blob
                                ? "A string or binary value is always sent whole. If the oplog suffers, save it less often, compress it, or keep it outside the database."
                                : SPEC.remedy())
                .summary("Writes to " + namespace + " send "
                        + (wholeDocuments ? "whole documents" : "the whole of " + FieldPaths.sayable(field))
                        + " each time: "
                        + BYTES.format(cost.bytesPerWrite()) + " of oplog per write, " + BYTES_PER_SECOND.format(rate)
                        + " in all.")
                .culprit(FieldPaths.sayable(field))
                .with(FIELD, field)
                .with(DOCUMENT_KEY, seen.hasKey ? seen.document.key() : null)
                .headline(BYTES_PER_WRITE, cost.bytesPerWrite())
                .with(OPLOG_RATE, rate)
                .with(ESTIMATED, cost.estimated())
                .with(
                        POSSIBLE_CAUSES,
                        blob
                                ? "a cached or serialised value"
                                : wholeDocuments
                                        ? "an ORM save, or replaceOne"
                                        : "an ORM save; $set of the whole value; $pull or $pop; $push with $slice, $sort or $position; $addToSet before 8.0")
                .confirmedBy(Confirm.sizeOf(seen.document));
    }
}
