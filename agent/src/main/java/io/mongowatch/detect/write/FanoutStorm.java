package io.mongowatch.detect.write;

import static io.mongowatch.finding.Severity.CRITICAL;
import static io.mongowatch.finding.Severity.WARNING;
import static io.mongowatch.model.Unit.BYTES;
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
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Source;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.CollectionGone;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * The stream counts a burst but cannot tell one updateMany from many updateOne. A burst is a storm once a
 * multi-document write is caught running, or the collection's counters show far fewer operations than documents.
 */
public final class FanoutStorm implements Detector {
    private static final Threshold DOCUMENTS =
            new Threshold("min_documents", COUNT, 45_000, "Documents changed by one storm.");
    private static final Threshold HUGE =
            new Threshold("critical_documents", COUNT, 2_000_000, "Critical from this many.");
    private static final Threshold LISTED =
            new Threshold("listed_for", SECONDS, 300, "How long a storm stays listed after it ends.");
    private static final Metric CHANGED =
            Metric.perCollection("fanout_documents", "Documents changed by the current or last listed storm.");
    private static final DetectorSpec SPEC = new DetectorSpec(
            "fanout_storm",
            "One write fanning out",
            "An updateMany or deleteMany that changes very many documents, with the fields and the application.",
            "A storm slower than 300 documents a second, or one that ran while no agent was watching.",
            "Let it finish: killing it leaves some copies changed and some not. Afterwards, keep a reference in place of the copied value, or run such changes in paced batches.",
            List.of(Source.STREAM, Source.OPERATIONS, Source.COLLECTION_STATS),
            ofSeconds(10),
            List.of(DOCUMENTS, HUGE, LISTED),
            List.of(CHANGED),
            List.of());
    private static final int MAX_WAITING = 100;

    private final Bursts bursts = new Bursts();
    private final BurstOrigin counters = new BurstOrigin();
    private final List<Burst> unexplained = new ArrayList<>();
    private final Map<Burst.Subject, Burst> storms = new BoundedMap<>(100);

    @Override
    public DetectorSpec spec() {
        return SPEC;
    }

    @Override
    public void observe(Observation observation, Assessment round) {
        bursts.observe(observation);
        counters.observe(observation);
        if (observation instanceof CollectionGone gone) {
            storms.keySet().removeIf(subject -> subject.namespace().equals(gone.namespace()));
        }
    }

    @Override
    public void assess(Assessment round) {
        for (Burst burst : bursts.advance()) {
            if (!burst.ended
                    && (burst.operation == null || round.secondsSince(burst.startMillis) < 10)
                    && round.secondsSince(burst.hotMillis) < 15) {
                round.ask(new Probe.ListOperations());
            }
            if (burst.documents() < round.limit(DOCUMENTS, burst.subject.namespace())) {
                continue;
            }
            if (burst.operation != null) {
                storms.put(burst.subject, burst);
            } else if (burst.ended && unexplained.size() < MAX_WAITING) {
                unexplained.add(burst);
            }
        }
        unexplained.removeIf(burst -> {
            BurstOrigin.Origin origin = counters.origin(burst, round);
            if (origin == BurstOrigin.Origin.FEW_OPERATIONS) {
                storms.put(burst.subject, burst);
            }
            return origin != BurstOrigin.Origin.NOT_YET_KNOWN || round.secondsSince(burst.hotMillis) > 60;
        });
        storms.values()
                .removeIf(storm -> storm.outlivedItsOperation()
                        || round.inventory.streamMillis() - storm.hotMillis
                                > 1000 * Math.max(5, round.limit(LISTED, storm.subject.namespace())));
        storms.values().forEach(storm -> {
            round.metrics.put(CHANGED, storm.documents(), storm.subject.namespace());
            round.report(diagnose(storm, round));
        });
    }

    private static Diagnosis diagnose(Burst storm, Assessment round) {
        Burst.Subject subject = storm.subject;
        Namespace namespace = subject.namespace();
        String app = storm.operation == null ? "" : storm.operation.appName();
        String count = (storm.estimated ? "about " : "") + COUNT.format(storm.documents()) + " documents";
        String action = subject.delete()
                ? "deleted "
                : subject.root().isEmpty() ? "rewrote " : "rewrote " + subject.root() + " in ";
        Confirm confirm = storm.ended
                ? Confirm.on(namespace)
                        .code(
                                ".aggregate([{$collStats: {latencyStats: {histograms: true}}}, {$project: {shard: 1, slowestWrites: {$last: \"$latencyStats.writes.histogram\"}}}])")
                : Confirm.of("db.currentOp({ns: ")
                        .name(namespace)
                        .code(subject.delete() ? ", \"command.limit\": 0})" : ", \"command.multi\": true})");
        return SPEC.diagnose(
                        storm.documents() >= round.limit(HUGE, namespace) ? CRITICAL : WARNING,
                        namespace,
                        subject.verb(),
                        subject.root())
                .in(namespace)
                .on(storm.shard())
                .summary((subject.delete() ? "A " : "An ") + subject.verb() + (app.isEmpty() ? "" : " from " + app)
                        + " " + action + count + " of " + namespace + " in " + SECONDS.format(storm.seconds())
                        + (storm.ended ? "." : ", and is still running."))
                .culprit(app.isEmpty() ? subject.root() : app)
                .amount("documents", storm.documents(), COUNT)
                .amount("documents_per_second", storm.documents() / storm.seconds(), PER_SECOND)
                .fields("fields", storm.fields)
                .amount("oplog_bytes", storm.oplogBytes(), BYTES)
                .text("operation", subject.verb())
                .text("app_name", app)
                .text("opid", storm.operation == null ? "" : storm.operation.opid())
                .flag("running", !storm.ended)
                .flag("estimated", storm.estimated)
                .chart(new Chart.Series("Documents changed", PER_SECOND, storm.rates.points()))
                .confirmedBy(confirm);
    }
}
