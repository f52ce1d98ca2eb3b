package io.mongowatch.detect.document;

import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.SECONDS;

import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.operation.RefusedWrites;

/** Words a run of writes that were refused at the size limit. */
final class RefusalReport {
    private static final EvidenceKey<Double> REFUSED = EvidenceKey.amount("refused_writes", COUNT);
    private static final EvidenceKey<Double> FAILING = EvidenceKey.amount("failing_for_seconds", SECONDS);

    /** A run counts as going on for this long after its last refusal, which is longer than the log goes unread. */
    private static final long FAILING_MILLIS = 120_000;

    private RefusalReport() {}

    /** Adds the evidence, and returns a sentence to follow the summary. */
    static String describe(RefusedWrites run, long now, Diagnosis.Builder finding) {
        boolean failing = now - run.lastMillis() <= FAILING_MILLIS;
        double seconds = Math.max(1, Math.rint(((failing ? now : run.lastMillis()) - run.firstMillis()) / 1000.0));
        finding.with(REFUSED, run.count()).with(FAILING, seconds);
        String lead = failing
                ? " Writes are failing: "
                : " Writes failed until " + SECONDS.format((now - run.lastMillis()) / 1000.0) + " ago: ";
        return lead + new ShardId(run.shard()).label() + " has refused at least " + COUNT.format(run.count())
                + " at the size limit in " + SECONDS.format(seconds) + ".";
    }
}
