package io.mongowatch.output;

import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.Access;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Role;
import io.mongowatch.model.Topology;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** Snapshots that hold nothing but findings. */
public final class Snapshots {
    public static final Role WATCHER = new Role(true, "me");

    private Snapshots() {}

    public static Snapshot at(
            Instant at, Role role, List<Finding> firing, List<Finding> muted, List<Finding> resolved) {
        return of(at, "prod", role, firing, muted, resolved, List.of());
    }

    /** One without findings, in which the detectors have these verdicts. */
    public static Snapshot judged(String cluster, CheckStatus... detectors) {
        return of(Instant.EPOCH, cluster, WATCHER, List.of(), List.of(), List.of(), List.of(detectors));
    }

    private static Snapshot of(
            Instant at,
            String cluster,
            Role role,
            List<Finding> firing,
            List<Finding> muted,
            List<Finding> resolved,
            List<CheckStatus> detectors) {
        return new Snapshot(
                at,
                at.toEpochMilli(),
                cluster,
                role,
                true,
                Topology.UNKNOWN,
                firing,
                muted,
                resolved,
                List.of(),
                detectors,
                List.of(),
                List.of(),
                List.of(),
                List.of(),
                List.of(),
                new Snapshot.Basis(null, Access.PLAIN, false, false, List.of()),
                new Snapshot.Watched(null, null),
                Map.of());
    }
}
