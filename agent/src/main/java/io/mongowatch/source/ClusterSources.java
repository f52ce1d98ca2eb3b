package io.mongowatch.source;

import io.mongowatch.source.member.ReplicaSet;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;

/** All the cluster-wide reading that the watcher does. It lives from gaining the role to losing it. */
final class ClusterSources implements RunningSource {
    private final SourceContext context;
    private final List<RunningSource> running;

    ClusterSources(SourceContext context) {
        this.context = context;
        running = Sources.ALL.stream()
                .filter(spec -> !spec.source().local())
                .map(spec -> spec.start(context))
                .toList();
    }

    @Override
    public void reconcile() {
        Map<String, List<String>> hosts = context.hostsByShard();
        context.clocks.retain(hosts.keySet());
        context.replicaSets.keySet().retainAll(hosts.keySet());
        hosts.forEach((shard, seeds) -> context.replicaSets
                .computeIfAbsent(shard, unused -> new ReplicaSet(context, shard))
                .seed(seeds));
        running.forEach(RunningSource::reconcile);
    }

    @Override
    public Future<Void> stop() {
        context.replicaSets.clear();
        return Future.join(running.stream().map(RunningSource::stop).toList()).mapEmpty();
    }
}
