package io.mongowatch.source;

import static java.util.Objects.requireNonNull;

import io.mongowatch.source.member.ReplicaSet;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Keeps one poll running for each shard, as shards come and go. */
final class ShardPolls implements RunningSource {
    private final SourceContext context;
    private final Function<ReplicaSet, PollSchedule> start;
    private final Map<ReplicaSet, PollSchedule> schedules = new HashMap<>();

    ShardPolls(SourceContext context, Function<ReplicaSet, PollSchedule> start) {
        this.context = context;
        this.start = start;
    }

    @Override
    public void reconcile() {
        for (ReplicaSet set : List.copyOf(schedules.keySet())) {
            if (!set.equals(context.replicaSets.get(set.shard))) {
                requireNonNull(schedules.remove(set)).stop();
            }
        }
        context.replicaSets.values().forEach(set -> schedules.computeIfAbsent(set, start));
    }

    @Override
    public Future<Void> stop() {
        schedules.values().forEach(PollSchedule::stop);
        return Future.succeededFuture();
    }
}
