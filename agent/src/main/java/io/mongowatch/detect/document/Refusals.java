package io.mongowatch.detect.document;

import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.SECONDS;

import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.operation.RefusedWrites;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.SubjectMaps;
import java.util.Comparator;
import java.util.Optional;

/** The present run of writes that are refused at the size limit, on each shard. */
final class Refusals {
    private static final EvidenceKey<Double> REFUSED = EvidenceKey.amount("refused_writes", COUNT);
    private static final EvidenceKey<Double> FAILING = EvidenceKey.amount("failing_for_seconds", SECONDS);
    private static final long RUN_GAP_MILLIS = 600_000;
    /** Longer than the log goes unread. */
    private static final long FAILING_MILLIS = 120_000;

    private final SubjectMap<ShardId, RefusedWrites> runs;

    Refusals(SubjectMaps memory) {
        runs = memory.cache(run -> 64);
    }

    void take(RefusedWrites more) {
        ShardId shard = new ShardId(more.shard());
        runs.put(
                shard,
                runs.find(shard)
                        .filter(run -> more.firstMillis() - run.lastMillis() < RUN_GAP_MILLIS)
                        .map(run -> new RefusedWrites(
                                run.shard(), run.count() + more.count(), run.firstMillis(), more.lastMillis()))
                        .orElse(more));
    }

    /** The largest run on a shard or, for an empty name, on any. */
    Optional<RefusedWrites> on(String shard, long now) {
        return runs.values().stream()
                .filter(run -> now - run.lastMillis() < RUN_GAP_MILLIS
                        && (shard.isEmpty() || run.shard().equals(shard)))
                .max(Comparator.comparingDouble(RefusedWrites::count));
    }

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
