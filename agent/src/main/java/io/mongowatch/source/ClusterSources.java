package io.mongowatch.source;

import io.vertx.core.Future;
import java.util.List;

/** All the cluster-wide reading that the watcher does. It lives from gaining the role to losing it. */
final class ClusterSources implements RunningSource {
    private final Servers servers;
    private final List<RunningSource> running;

    ClusterSources(Servers servers, SourceRunner runner) {
        this.servers = servers;
        running = Sources.ALL.stream()
                .filter(spec -> !spec.source().local())
                .map(runner::start)
                .toList();
    }

    @Override
    public void reconcile() {
        servers.followTopology();
        running.forEach(RunningSource::reconcile);
    }

    @Override
    public Future<Void> stop() {
        servers.forgetReplicaSets();
        return Future.join(running.stream().map(RunningSource::stop).toList()).mapEmpty();
    }
}
