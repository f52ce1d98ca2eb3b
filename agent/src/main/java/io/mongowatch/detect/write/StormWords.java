package io.mongowatch.detect.write;

import static io.mongowatch.finding.EvidenceKeys.APP_NAME;
import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_COUNT;
import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_RATE;
import static io.mongowatch.finding.EvidenceKeys.ESTIMATED;
import static io.mongowatch.finding.EvidenceKeys.FIELDS;
import static io.mongowatch.finding.EvidenceKeys.NOTE;
import static io.mongowatch.finding.EvidenceKeys.OPERATION;
import static io.mongowatch.finding.EvidenceKeys.OPID;
import static io.mongowatch.finding.EvidenceKeys.OPLOG_BYTES;
import static io.mongowatch.finding.EvidenceKeys.RUNNING;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.PER_SECOND;
import static io.mongowatch.model.Unit.SECONDS;

import io.mongowatch.detect.Assessment;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.Outcome;
import io.mongowatch.ledger.write.Burst;
import io.mongowatch.ledger.write.CaughtWrite;
import io.mongowatch.ledger.write.Place;
import io.mongowatch.ledger.write.UpdateSum;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.operation.Operations;
import java.util.List;
import java.util.Optional;

/** Words the findings of {@link FanoutStorm}. */
final class StormWords {
    /** Only a sum of small updates has this evidence. */
    static final EvidenceKey<Double> OPERATIONS = EvidenceKey.amount("operations", COUNT);

    private static final String SLOWEST_WRITES = ".aggregate([{$collStats: {latencyStats: {histograms: true}}},"
            + " {$project: {shard: 1, slowestWrites: {$last: \"$latencyStats.writes.histogram\"}}}])";
    private static final String WRITE_OPERATIONS = ".aggregate([{$collStats: {latencyStats: {}}},"
            + " {$project: {shard: 1, writes: \"$latencyStats.writes.ops\"}}])";
    private static final String SUM_REMEDY = "If these keep copies of a value in step, keep a reference in place of the"
            + " copies. If they are a paced migration, let it finish, or announce it with an expect rule.";
    private static final String SUM_NOTE =
            "The application is not known: each write is over too soon to be caught running. The profiler names it.";

    private StormWords() {}

    static Diagnosis ofBurst(Diagnosis.Builder finding, Burst storm, Assessment assessment) {
        Place place = storm.place();
        Optional<Operations.Operation> operation = storm.caught().map(CaughtWrite::operation);
        String app = operation.map(Operations.Operation::appName).orElse("");
        String count = (storm.isEstimated() ? "about " : "") + COUNT.format(storm.documents()) + " documents";
        String field = assessment.sayable(place.subject(), place.root());
        String action = place.delete() ? "deleted " : field.isEmpty() ? "rewrote " : "rewrote " + field + " in ";
        return finding.since(storm.startMillis())
                .paused(storm.hasEnded())
                .endsAs(Outcome.FINISHED)
                .in(place.subject())
                .on(storm.shard())
                .summary(subject(storm, assessment) + (app.isEmpty() ? "" : " from " + app) + " "
                        + action + count + " of " + place.subject() + " in " + SECONDS.format(storm.seconds())
                        + (storm.hasEnded() ? "." : ", and is still running."))
                .culprit(app.isEmpty() ? field : app)
                .headline(DOCUMENT_COUNT, storm.documents())
                .with(DOCUMENT_RATE, storm.perSecond())
                .with(FIELDS, storm.fields())
                .with(OPLOG_BYTES, storm.oplogBytes())
                .with(OPERATION, place.verb())
                .with(APP_NAME, app)
                .with(OPID, operation.map(Operations.Operation::opid).orElse(""))
                .with(NOTE, operation.isPresent() ? "" : assessment.isPast() ? whatElse(storm) : whyUncaught(storm))
                .with(RUNNING, !storm.hasEnded())
                .with(ESTIMATED, storm.isEstimated())
                .chart(new Chart.Series("Documents changed", PER_SECOND, storm.rates()))
                .confirmedBy(confirm(storm));
    }

    static Diagnosis ofSum(
            Diagnosis.Builder finding, Namespace namespace, UpdateSum.Counted sum, Assessment assessment) {
        String field = assessment.sayable(namespace, sum.root());
        return finding.in(namespace)
                .summary("About " + COUNT.format(Math.rint(sum.operations())) + " small updateMany rewrote "
                        + (field.isEmpty() ? "" : field + " in ") + COUNT.format(sum.documents())
                        + " documents of " + namespace + " in " + SECONDS.format(sum.seconds()) + ".")
                .culprit(field)
                .paused(sum.paused())
                .remedy(SUM_REMEDY)
                .headline(DOCUMENT_COUNT, sum.documents())
                .with(OPERATIONS, Math.rint(sum.operations()))
                .with(DOCUMENT_RATE, sum.documents() / sum.seconds())
                .with(FIELDS, sum.root().isEmpty() ? List.of() : List.of(sum.root()))
                .with(OPLOG_BYTES, Math.rint(sum.oplogBytes()))
                .with(OPERATION, "updateMany")
                .with(NOTE, SUM_NOTE)
                .with(ESTIMATED, sum.estimated())
                .confirmedBy(Confirm.on(namespace).code(WRITE_OPERATIONS));
    }

    private static String subject(Burst storm, Assessment assessment) {
        if (assessment.isPast() && (storm.place().delete() || !storm.writer().isFromOplog())) {
            return "A burst of writes";
        }
        return storm.place().delete() ? "A deleteMany" : "An updateMany";
    }

    private static String whatElse(Burst storm) {
        String alike =
                storm.writer().isFromOplog() ? "a client with retryable writes off" : "a fast loop of single writes";
        return storm.place().delete()
                ? "In the past, the TTL monitor or " + alike + " looks the same as a deleteMany."
                : "In the past, " + alike + " looks the same as an updateMany.";
    }

    private static String whyUncaught(Burst storm) {
        String why = storm.wasCrowdedOut()
                ? "more multi-document writes were running than the agent lists"
                : "the write was not caught running";
        return "The application is not known: " + why + ". The shard's slow-query log names it.";
    }

    private static Confirm confirm(Burst storm) {
        return storm.hasEnded()
                ? Confirm.on(storm.subject()).code(SLOWEST_WRITES)
                : Confirm.of("db.currentOp({ns: ")
                        .name(storm.subject())
                        .code(storm.place().delete() ? ", \"command.limit\": 0})" : ", \"command.multi\": true})");
    }
}
