package io.mongowatch.source.load;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.load.MemberWork;
import io.mongowatch.model.load.Timing;
import io.mongowatch.model.load.Traffic;
import io.mongowatch.model.load.Vital;
import io.mongowatch.parse.operation.OperationRun;
import java.util.Map;
import java.util.Objects;

/**
 * How many samples a second one member is worth. One at light work is seldom caught at it, so it gets more: while the
 * samples still show new shapes or plans, and while its work examines enough for an index to matter.
 */
final class Familiarity {
    static final int MAX_SAMPLES = 4;

    /** The further samples aim to catch this many operations each second. */
    private static final double WANTED_CATCHES = 2;

    /** Under this many active operations it is as good as idle. */
    private static final double LEAST_LOAD = 0.004;

    /** After so many catches of what is known, an unseen shape is unlikely to take a tenth of the time. */
    private static final int CATCHES_TO_KNOW = 20;

    /** A look-up by an index examines a key and a document. */
    private static final double EXAMINED_WORTH_A_LOOK = 10;

    private final Map<Integer, Boolean> known = new BoundedMap<>(128);
    private long catchesOfKnown;

    void caught(OperationRun run) {
        boolean fresh = known.put(Objects.hash(run.shape(), run.plan()), true) == null;
        catchesOfKnown = fresh ? 0 : catchesOfKnown + 1;
    }

    /** A storm of logins is told by a part of the samples, so it gets no further ones. */
    int wantedSamples(MemberWork work) {
        Timing all = work.traffic()
                .getOrDefault(Traffic.READS, Timing.NONE)
                .plus(work.traffic().getOrDefault(Traffic.WRITES, Timing.NONE));
        double load = all.seconds() / work.seconds();
        double examined = work.vitals().getOrDefault(Vital.DOCUMENTS_EXAMINED, 0.0)
                + work.vitals().getOrDefault(Vital.KEYS_EXAMINED, 0.0);
        boolean familiar = catchesOfKnown >= CATCHES_TO_KNOW && examined < EXAMINED_WORTH_A_LOOK * all.count();
        return familiar || work.sinceStart() || work.takesManyConnections() || load < LEAST_LOAD
                ? 1
                : (int) Math.min(MAX_SAMPLES, Math.ceil(WANTED_CATCHES / load));
    }
}
