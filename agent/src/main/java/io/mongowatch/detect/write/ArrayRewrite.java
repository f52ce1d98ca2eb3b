package io.mongowatch.detect.write;

import static io.mongowatch.finding.Severity.WARNING;
import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.BYTES_PER_SECOND;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.KIB;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.document.DocumentId;
import io.mongowatch.model.Answer;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Source;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.RateWindow;
import java.util.List;
import java.util.Map;

/** Counts writes that carry one large value whole, where a delta would have been a few hundred bytes. */
public final class ArrayRewrite implements Detector {
    private static final Threshold SIZE =
            new Threshold("min_bytes", BYTES, 256 * KIB, "A write counts when one value in it is this large.");
    private static final Threshold WRITES = new Threshold("min_writes", COUNT, 3, "How many such writes in a minute.");
    private static final Metric RATE = Metric.perCollection(
            "rewrite_oplog_bytes_per_second", "Oplog taken by writes that carry a large value whole.");
    private static final DetectorSpec SPEC = new DetectorSpec(
            "array_rewrite",
            "Whole array rewritten on each change",
            "Updates that send a large array, or the whole document, to the oplog again and again.",
            "Which code does it: the events of an ORM save, $pull, $pop and a capped $push look the same.",
            "Change single elements with $push or a positional $set, or give each element its own document. With an ORM, turn on its dirty-field tracking; check first that no code relies on the save overwriting concurrent changes.",
            List.of(Source.STREAM),
            ofSeconds(15),
            List.of(SIZE, WRITES),
            List.of(RATE),
            List.of());
    private static final int WINDOW_SECONDS = 60;
    private static final int IGNORED_BYTES = 1024;

    private final Map<Subject, Rewrites> rewrites = new BoundedMap<>(200);

    /** The root is empty for whole documents. */
    private record Subject(Namespace namespace, String root) {}

    private static final class Rewrites {
        final RateWindow count = new RateWindow();
        final RateWindow bytes = new RateWindow();
        final long firstMillis;
        Write last;
        String field = "";
        long askedMillis;
        long sampledMillis;
        boolean firing;

        Rewrites(Write first) {
            firstMillis = first.atMillis();
            last = first;
        }

        DocumentId document() {
            return new DocumentId(last.namespace(), last.key());
        }
    }

    @Override
    public DetectorSpec spec() {
        return SPEC;
    }

    @Override
    public void observe(Observation observation, Assessment round) {
        if (observation instanceof WriteBatch batch) {
            batch.events().forEach(write -> take(write, round));
        } else if (observation instanceof Answer.DocumentSize answer
                && !answer.fields().isEmpty()) {
            Rewrites whole = rewrites.get(new Subject(answer.namespace(), ""));
            if (whole != null && whole.field.isEmpty()) {
                whole.field = answer.largestField();
            }
        } else if (observation instanceof CollectionGone gone) {
            rewrites.keySet().removeIf(subject -> subject.namespace().equals(gone.namespace()));
        }
    }

    private void take(Write write, Assessment round) {
        int whole = write.op() == Write.Op.REPLACE ? write.bytes() : write.largestBytes();
        if (whole < IGNORED_BYTES
                || whole < round.limit(SIZE, write.namespace())
                || FieldPaths.trailingIndex(write.largestPath()) >= 0) {
            return;
        }
        Rewrites seen = rewrites.computeIfAbsent(
                new Subject(write.namespace(), FieldPaths.root(write.largestPath())), unused -> new Rewrites(write));
        seen.count.add(write.atMillis(), write.weight());
        seen.bytes.add(write.atMillis(), (double) write.oplogBytes());
        seen.last = write;
        if (write.weight() > 1) {
            seen.sampledMillis = write.atMillis();
        }
        if (write.op() == Write.Op.UPDATE) {
            seen.field = write.largestPath();
        }
    }

    @Override
    public void assess(Assessment round) {
        long end = round.inventory.streamMillis();
        rewrites.values().removeIf(seen -> seen.count.isIdle(end));
        rewrites.forEach((subject, seen) -> {
            Namespace namespace = subject.namespace();
            long until = Math.max(end, seen.last.atMillis()) + 1000;
            double count = seen.count.sum(until, WINDOW_SECONDS);
            double bytes = seen.bytes.sum(until, WINDOW_SECONDS);
            double rate = bytes / Math.max(5, Math.min(WINDOW_SECONDS, (until - seen.firstMillis) / 1000.0));
            round.metrics.put(RATE, rate, namespace);
            if (seen.field.isEmpty() && round.secondsSince(seen.askedMillis) > WINDOW_SECONDS) {
                seen.askedMillis = round.now;
                round.ask(seen.document().size(true));
            }
            // A few writes in one instant are a one-off job, not a habit.
            seen.firing = count >= (seen.firing ? 1 : round.limit(WRITES, namespace))
                    && seen.last.atMillis() - seen.firstMillis >= 10_000;
            if (seen.firing) {
                String what = subject.root().isEmpty() ? "whole documents" : "the whole of " + subject.root();
                round.report(SPEC.diagnose(WARNING, namespace, subject.root())
                        .in(namespace)
                        .summary("Writes to " + namespace + " send " + what + " each time: "
                                + BYTES.format(bytes / count) + " of oplog per write, " + BYTES_PER_SECOND.format(rate)
                                + " in all.")
                        .culprit(FieldPaths.root(seen.field))
                        .field("field", seen.field)
                        .key("document_key", seen.last.key())
                        .amount("bytes_per_write", bytes / count, BYTES)
                        .amount("oplog_bytes_per_second", rate, BYTES_PER_SECOND)
                        .flag("estimated", until - seen.sampledMillis < WINDOW_SECONDS * 1000L)
                        .text(
                                "possible_causes",
                                subject.root().isEmpty()
                                        ? "an ORM save, or replaceOne"
                                        : "an ORM save; $set of the whole value; $pull or $pop; $push with $slice, $sort or $position; $addToSet before 8.0")
                        .confirmedBy(seen.document().confirmSize()));
            }
        });
    }
}
