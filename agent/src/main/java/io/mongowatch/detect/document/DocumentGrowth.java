package io.mongowatch.detect.document;

import static io.mongowatch.finding.Severity.CRITICAL;
import static io.mongowatch.finding.Severity.WARNING;
import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.BYTES_PER_SECOND;
import static io.mongowatch.model.Unit.MIB;
import static io.mongowatch.model.Unit.SECONDS;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.Answer;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Source;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The stream points to suspects, a probe measures them, and those past the floor are followed while they are written. */
public final class DocumentGrowth implements Detector {
    private static final Threshold FLOOR = new Threshold("min_size", BYTES, MIB, "Smaller documents are not followed.");
    private static final Threshold DEADLINE =
            new Threshold("critical_within", SECONDS, 6 * 3600, "Critical when the limit is nearer than this.");
    private static final Metric SIZE = Metric.perCollection("document_size_bytes", "The largest followed document.");
    private static final Metric GROWTH =
            Metric.perCollection("document_growth_bytes_per_second", "The fastest growth of a followed document.");
    private static final DetectorSpec SPEC = new DetectorSpec(
            "document_growth",
            "Document growing toward 16 MiB",
            "A document that keeps growing, the field that holds the growth, and when writes to it will fail.",
            "A queue that fills for longer than 20 s looks like growth until it has drained once.",
            "Send new elements to their own collection or to fixed-size buckets, then move the old ones out in batches. Capping the field with $slice stops the growth at once, but discards data.",
            List.of(Source.STREAM, Source.DOCUMENTS),
            ofSeconds(30),
            List.of(FLOOR, DEADLINE),
            List.of(SIZE, GROWTH),
            List.of());
    private static final int MAX_FOLLOWED = 256;
    private static final int PROBES_PER_ROUND = 4;
    private static final long IDLE_REST_MILLIS = 600_000;

    private final GrowthSuspects suspects = new GrowthSuspects();
    private final Map<DocumentId, Followed> followed = new HashMap<>();

    private static final class Followed {
        final SizeHistory sizes = new SizeHistory();
        final GrowingField field = new GrowingField();
        String shard = "";
        long writtenMillis;
        long askedMillis;
        long fieldsMillis;

        /** A busy document that does not grow is measured less often, and an idle one hardly at all. */
        long dueMillis() {
            return askedMillis
                    + (writtenMillis < askedMillis
                            ? IDLE_REST_MILLIS
                            : Math.max(2500, Math.min(6000, (askedMillis - sizes.lastRiseMillis()) / 10)));
        }
    }

    @Override
    public DetectorSpec spec() {
        return SPEC;
    }

    @Override
    public void observe(Observation observation, Assessment round) {
        if (observation instanceof WriteBatch batch) {
            take(batch, round);
        } else if (observation instanceof Answer.DocumentSize answer) {
            measured(answer, round);
        } else if (observation instanceof TrackedDocument saved) {
            Followed document = follow(new DocumentId(saved.namespace(), saved.key()));
            document.shard = saved.shard();
            saved.sizes().forEach(point -> document.sizes.add(point.atMillis(), point.value()));
            document.field.measured(Map.of(saved.field(), document.sizes.last().value()));
        } else if (observation instanceof CollectionGone gone) {
            suspects.forget(gone.namespace());
            followed.keySet().removeIf(id -> id.namespace().equals(gone.namespace()));
        }
    }

    private void take(WriteBatch batch, Assessment round) {
        Namespace run = null;
        double floor = 0;
        for (Write write : batch.events()) {
            if (write.op() == Write.Op.INSERT) {
                continue;
            }
            if (!write.namespace().equals(run)) {
                run = write.namespace();
                floor = round.covers(run) ? round.limit(FLOOR, run) : Double.NaN;
            }
            Followed document =
                    followed.isEmpty() ? null : followed.get(new DocumentId(write.namespace(), write.key()));
            if (document != null) {
                document.writtenMillis = round.now;
                document.shard = batch.shard();
                if (!write.largestPath().isEmpty()) {
                    document.field.updated(write.largestPath());
                }
            } else if (write.op() != Write.Op.DELETE && !Double.isNaN(floor)) {
                suspects.written(write, floor, round.now);
            }
        }
    }

    private void measured(Answer.DocumentSize answer, Assessment round) {
        DocumentId id = new DocumentId(answer.namespace(), answer.key());
        if (answer.sizeBytes() < round.limit(FLOOR, id.namespace()) * (followed.containsKey(id) ? 0.25 : 0.9)) {
            followed.remove(id);
            suspects.measured(id, answer.sizeBytes(), round.now);
            return;
        }
        Followed document = follow(id);
        document.sizes.add(answer.atMillis(), answer.sizeBytes());
        if (document.askedMillis == 0) {
            document.askedMillis = round.now;
        }
        if (!answer.fields().isEmpty()) {
            document.field.measured(answer.fields());
            document.fieldsMillis = round.now;
        }
    }

    private Followed follow(DocumentId id) {
        if (followed.size() >= MAX_FOLLOWED && !followed.containsKey(id)) {
            followed.remove(Collections.min(
                            followed.entrySet(),
                            Comparator.comparingLong(
                                    entry -> entry.getValue().sizes.rises() == 0
                                            ? entry.getValue().writtenMillis / 2
                                            : entry.getValue().sizes.lastRiseMillis()))
                    .getKey());
        }
        return followed.computeIfAbsent(id, unused -> new Followed());
    }

    @Override
    public void assess(Assessment round) {
        suspects.take(PROBES_PER_ROUND).stream()
                .filter(id -> !followed.containsKey(id))
                .forEach(id -> round.ask(id.size(false)));
        followed.entrySet().stream()
                .filter(entry -> entry.getValue().dueMillis() <= round.now)
                .sorted(Comparator.comparingLong(entry -> entry.getValue().dueMillis()))
                .limit(PROBES_PER_ROUND)
                .forEach(entry -> {
                    Followed document = entry.getValue();
                    document.askedMillis = round.now;
                    int rises = document.sizes.rises();
                    boolean grewSinceFields = rises > 0 && document.sizes.lastRiseMillis() > document.fieldsMillis;
                    round.ask(entry.getKey()
                            .size(grewSinceFields
                                    && round.secondsSince(document.fieldsMillis) > (rises < 6 ? 8 : 120)));
                });
        followed.forEach((id, document) -> {
            double size = document.sizes.last().value();
            double rate = document.sizes.isGrowing(round.now) ? document.sizes.rate() : 0;
            round.track(new TrackedDocument(
                    id.namespace(), id.key(), document.shard, document.field.path(), document.sizes.points(), rate));
            round.metrics.put(SIZE, size, id.namespace());
            round.metrics.put(GROWTH, rate, id.namespace());
            if (rate > 0 && size >= round.limit(FLOOR, id.namespace())) {
                round.report(diagnose(id, document, size, rate, round));
            }
        });
    }

    private static Diagnosis diagnose(DocumentId id, Followed document, double size, double rate, Assessment round) {
        double seconds = Math.max(0, DocumentId.LIMIT_BYTES - size) / rate;
        String field = document.field.path();
        String growing = field.isEmpty() ? "" : "; the field " + FieldPaths.root(field) + " is growing";
        return SPEC.diagnose(
                        seconds < round.limit(DEADLINE, id.namespace()) ? CRITICAL : WARNING, id.namespace(), id.key())
                .in(id.namespace())
                .on(document.shard)
                .summary("A document of " + BYTES.format(size) + " in " + id.namespace() + " reaches 16 MiB in about "
                        + SECONDS.format(seconds) + growing + ".")
                .culprit(FieldPaths.root(field))
                .key("document_key", id.key())
                .field("field", field)
                .amount("seconds_to_limit", seconds, SECONDS)
                .amount("size_bytes", size, BYTES)
                .amount("growth_bytes_per_second", rate, BYTES_PER_SECOND)
                .chart(new Chart.Series("Document size", BYTES, document.sizes.points(), DocumentId.LIMIT_BYTES, rate))
                .confirmedBy(id.confirmSize());
    }
}
