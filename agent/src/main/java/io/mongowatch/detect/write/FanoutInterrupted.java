package io.mongowatch.detect.write;

import static io.mongowatch.finding.Severity.WARNING;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.PER_SECOND;
import static io.mongowatch.model.Unit.SECONDS;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.Answer;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Source;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.CollectionGone;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/** After each burst, asks the shards' logs whether a multi-document write failed. Only the stream knows how far it got. */
public final class FanoutInterrupted implements Detector {
    private static final Threshold DOCUMENTS =
            new Threshold("min_documents", COUNT, 1000, "Documents changed before the failure.");
    private static final Threshold LISTED =
            new Threshold("listed_for", SECONDS, 3600, "How long it stays listed if no rerun is seen.");
    private static final Metric CHANGED =
            Metric.perCollection("interrupted_documents", "Documents changed by a write that then failed.");
    private static final DetectorSpec SPEC = new DetectorSpec(
            "fanout_interrupted",
            "Multi-document write stopped half way",
            "An updateMany or deleteMany that a time limit, killOp or an error stopped, leaving some documents changed.",
            "A failure faster than the server's slow-operation threshold, or one that has left its last 1,024 log lines.",
            "Count what is left with the confirm command, then run the write again on those documents alone. Repeating an $inc or $push on all of them would apply it twice.",
            List.of(Source.STREAM, Source.LOG),
            ofSeconds(10),
            List.of(DOCUMENTS, LISTED),
            List.of(CHANGED),
            List.of("fanout_storm"));
    private static final double WAIT_SECONDS = 20;

    private final Bursts bursts = new Bursts();
    private final Map<Burst.Subject, Ended> ended = new BoundedMap<>(100);
    private final Map<Burst.Subject, Failure> failures = new BoundedMap<>(100);

    private record Ended(Burst burst, long askedMillis) {}

    private record Failure(Burst burst, Answer.FailedWrite write) {}

    @Override
    public DetectorSpec spec() {
        return SPEC;
    }

    @Override
    public void observe(Observation observation, Assessment round) {
        bursts.observe(observation);
        if (observation instanceof Answer.FailedWrite write && write.remaining() != 0) {
            ended.values().stream()
                    .map(Ended::burst)
                    .filter(burst -> burst.subject.namespace().equals(write.namespace())
                            && burst.subject.delete() == write.delete()
                            && write.atMillis() >= burst.startMillis
                            && (write.setFields().isEmpty()
                                    || write.setFields().stream()
                                            .anyMatch(field ->
                                                    FieldPaths.root(field).equals(burst.subject.root()))))
                    .max(Comparator.comparingDouble(Burst::documents))
                    .ifPresent(burst -> failures.put(burst.subject, new Failure(burst, write)));
        } else if (observation instanceof CollectionGone gone) {
            failures.keySet().removeIf(subject -> subject.namespace().equals(gone.namespace()));
        }
    }

    @Override
    public void assess(Assessment round) {
        for (Burst burst : bursts.advance()) {
            Namespace namespace = burst.subject.namespace();
            if (burst.ended && round.covers(namespace) && burst.documents() >= round.limit(DOCUMENTS, namespace)) {
                ended.put(burst.subject, new Ended(burst, round.now));
                round.ask(new Probe.FindFailedWrite(namespace, burst.shard(), burst.startMillis));
            }
        }
        ended.values().removeIf(each -> {
            boolean over = round.secondsSince(each.askedMillis()) > WAIT_SECONDS;
            Failure earlier = failures.get(each.burst().subject);
            // A later burst on the same field that did not fail, and covered what was left, is the rerun.
            if (over
                    && earlier != null
                    && earlier.burst().startMillis < each.burst().startMillis
                    && !(each.burst().documents() < earlier.write().remaining() * 0.8)) {
                failures.remove(each.burst().subject);
            }
            return over;
        });
        failures.values()
                .removeIf(failure -> round.secondsSince(failure.write().atMillis())
                        > round.limit(LISTED, failure.write().namespace()));
        failures.values().forEach(failure -> {
            round.metrics.put(
                    CHANGED, failure.burst().documents(), failure.write().namespace());
            round.report(diagnose(failure.burst(), failure.write()));
        });
    }

    private static Diagnosis diagnose(Burst burst, Answer.FailedWrite write) {
        Namespace namespace = write.namespace();
        String changed = COUNT.format(burst.documents()) + " changed";
        String left = Double.isNaN(write.remaining()) ? "" : " and " + COUNT.format(write.remaining()) + " not";
        Confirm confirm = Confirm.on(namespace).code(".countDocuments({$and: [{");
        for (String field : write.filterFields()) {
            confirm = confirm.path("", field).code(": \"<as in the original filter>\", ");
        }
        confirm = confirm.code("}");
        if (!write.delete()) {
            confirm = confirm.code(", {$nor: [{");
            for (String field : write.setFields().isEmpty() ? List.copyOf(burst.fields) : write.setFields()) {
                confirm = confirm.path("", field).code(": \"<the new value>\", ");
            }
            confirm = confirm.code("}]}");
        }
        return SPEC.diagnose(WARNING, namespace, burst.subject.verb(), burst.subject.root())
                .in(namespace)
                .on(burst.shard())
                .summary(write.error() + " stopped " + (write.delete() ? "a " : "an ") + burst.subject.verb() + " on "
                        + namespace + " with " + changed + left + "; nothing rolls back.")
                .culprit(write.appName().isEmpty() ? burst.subject.root() : write.appName())
                .amount("documents", burst.documents(), COUNT)
                .text("error", write.error())
                .amount("remaining", write.remaining(), COUNT)
                .fields("fields", burst.fields)
                .text("app_name", write.appName())
                .flag("estimated", burst.estimated)
                .chart(new Chart.Series("Documents changed", PER_SECOND, burst.rates.points()))
                .confirmedBy(confirm.code("]})"));
    }
}
