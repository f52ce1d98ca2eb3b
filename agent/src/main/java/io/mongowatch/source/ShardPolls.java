package io.mongowatch.source;

import static java.util.Objects.requireNonNull;

import io.mongowatch.source.member.ReplicaSet;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Keeps one poll running for each shard, as shards come and go. */
final class ShardPolls implements RunningSource {
    private final Servers servers;
    private final Function<ReplicaSet, RunningSource> start;
    private final Map<ReplicaSet, RunningSource> schedules = new HashMap<>();

    ShardPolls(Servers servers, Function<ReplicaSet, RunningSource> start) {
        this.servers = servers;
        this.start = start;
    }

    @Override
    public void reconcile() {
        for (ReplicaSet set : List.copyOf(schedules.keySet())) {
            if (!servers.replicaSet(set.shard).equals(Optional.of(set))) {
                requireNonNull(schedules.remove(set)).stop();
            }
        }
        servers.replicaSets().forEach(set -> schedules.computeIfAbsent(set, start));
    }

    @Override
    public Future<Void> stop() {
        schedules.values().forEach(RunningSource::stop);
        return Future.succeededFuture();
    }
}
