package io.mongowatch.ledger.document;

import io.mongowatch.model.ShardId;
import io.mongowatch.model.operation.RefusedWrites;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.SubjectMaps;
import java.util.Comparator;
import java.util.Optional;

/** The present run of writes that are refused at the size limit, on each shard. */
final class RefusedRuns {
    private static final long RUN_GAP_MILLIS = 600_000;

    private final SubjectMap<ShardId, RefusedWrites> runs;

    RefusedRuns(SubjectMaps memory) {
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
}
