package io.mongowatch.output;

import io.mongowatch.engine.Snapshot;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.Access;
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
        return new Snapshot(
                at,
                at.toEpochMilli(),
                "prod",
                role,
                true,
                Topology.UNKNOWN,
                firing,
                muted,
                resolved,
                List.of(),
                List.of(),
                List.of(),
                List.of(),
                List.of(),
                List.of(),
                List.of(),
                new Snapshot.Basis(null, Access.PLAIN, false, false, List.of()),
                Snapshot.Watched.NEVER,
                Map.of());
    }
}
