package io.mongowatch.detect.document;

import static io.mongowatch.finding.Severity.CRITICAL;
import static io.mongowatch.finding.Severity.WARNING;
import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.MIB;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.Answer;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Point;
import io.mongowatch.model.Source;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Keeps the documents that the sweep or a probe found past half the limit, and measures them again after a write. */
public final class LargeDocument implements Detector {
    private static final Threshold LARGE =
            new Threshold("min_size", BYTES, 8 * MIB, "Reported from this size. The sweep sees nothing under 1 MiB.");
    private static final Threshold FULL = new Threshold("critical_size", BYTES, 15 * MIB, "Critical from this size.");
    private static final Metric FOUND =
            Metric.perCollection("large_documents", "Documents known to be over the large_document size.");
    private static final DetectorSpec SPEC = new DetectorSpec(
            "large_document",
            "Document near the size limit",
            "A document over half the limit that is not growing, and its largest field.",
            "Documents that the sweep has not reached yet; see its coverage. Capped collections and GridFS chunks are not swept.",
            "Move the largest field to its own collection, or to GridFS, before something adds to it. Copy first and $unset afterwards, since readers may still expect the field.",
            List.of(Source.SWEEP, Source.DOCUMENTS, Source.COLLECTION_STATS),
            ofSeconds(35),
            List.of(LARGE, FULL),
            List.of(FOUND),
            List.of("document_growth"));
    private static final double STEADY_SECONDS = 30;

    private final Map<DocumentId, Known> known = new BoundedMap<>(200);

    private static final class Known {
        Point size = new Point(0, 0);
        String field = "";
        long grewMillis;
        long askedMillis;
        boolean written;
        boolean reported;
    }

    @Override
    public DetectorSpec spec() {
        return SPEC;
    }

    @Override
    public void observe(Observation observation, Assessment round) {
        if (observation instanceof WriteBatch batch) {
            batch.events().forEach(write -> take(write, round));
        } else if (observation instanceof Answer.DocumentSize answer) {
            measured(
                    new DocumentId(answer.namespace(), answer.key()),
                    new Point(answer.atMillis(), answer.sizeBytes()),
                    answer.largestField(),
                    round);
        } else if (observation instanceof TrackedDocument saved
                && !saved.sizes().isEmpty()) {
            measured(
                    new DocumentId(saved.namespace(), saved.key()),
                    saved.sizes().get(saved.sizes().size() - 1),
                    saved.field(),
                    round);
        } else if (observation instanceof CollectionGone gone) {
            known.keySet().removeIf(id -> id.namespace().equals(gone.namespace()));
        }
    }

    private void take(Write write, Assessment round) {
        Known document = known.isEmpty() ? null : known.get(new DocumentId(write.namespace(), write.key()));
        if (document != null) {
            document.written = true;
        } else if (write.op() == Write.Op.INSERT && write.bytes() >= MIB) {
            measured(
                    new DocumentId(write.namespace(), write.key()),
                    new Point(write.atMillis(), write.bytes()),
                    "",
                    round);
        }
    }

    private void measured(DocumentId id, Point size, String field, Assessment round) {
        if (size.value() < round.limit(LARGE, id.namespace())
                || id.namespace().collection().endsWith(".chunks")) {
            known.remove(id);
            return;
        }
        Known document = known.computeIfAbsent(id, unused -> new Known());
        if (size.value() > document.size.value()) {
            document.grewMillis = round.now;
        }
        document.size = size;
        if (!field.isEmpty()) {
            document.field = field;
        }
    }

    @Override
    public void assess(Assessment round) {
        known.entrySet().stream()
                .filter(entry -> round.secondsSince(entry.getValue().askedMillis)
                        > (entry.getValue().written || entry.getValue().field.isEmpty() ? 10 : 600))
                .limit(2)
                .forEach(entry -> {
                    entry.getValue().askedMillis = round.now;
                    entry.getValue().written = false;
                    round.ask(entry.getKey().size(entry.getValue().field.isEmpty()));
                });
        known.keySet().stream()
                .collect(Collectors.groupingBy(DocumentId::namespace, Collectors.counting()))
                .forEach((namespace, count) -> round.metrics.put(FOUND, (double) count, namespace));
        known.forEach((id, document) -> {
            round.track(new TrackedDocument(id.namespace(), id.key(), "", document.field, List.of(document.size), 0));
            document.reported |= round.secondsSince(document.grewMillis) >= STEADY_SECONDS;
            if (document.reported) {
                round.report(diagnose(id, document, round));
            }
        });
    }

    private static Diagnosis diagnose(DocumentId id, Known document, Assessment round) {
        double size = document.size.value();
        String root = FieldPaths.root(document.field);
        return SPEC.diagnose(size >= round.limit(FULL, id.namespace()) ? CRITICAL : WARNING, id.namespace(), id.key())
                .in(id.namespace())
                .summary("A document in " + id.namespace() + " takes " + BYTES.format(size) + " of the 16 MiB allowed"
                        + (root.isEmpty() ? "." : "; its largest field is " + root + "."))
                .culprit(root)
                .key("document_key", id.key())
                .field("field", document.field)
                .amount("size_bytes", size, BYTES)
                .chart(new Chart.Bars(
                        "Size against the limit", BYTES, Map.of("document", size), DocumentId.LIMIT_BYTES))
                .confirmedBy(id.confirmSize());
    }
}
