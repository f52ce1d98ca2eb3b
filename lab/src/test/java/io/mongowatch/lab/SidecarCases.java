package io.mongowatch.lab;

import static io.mongowatch.lab.SharedCluster.keptTo;
import static io.mongowatch.lab.cluster.Await.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Three identical agents, each beside its own router. */
abstract class SidecarCases {
    private final SharedCluster shared;
    private final Cluster cluster;

    SidecarCases(SharedCluster shared) {
        this.shared = shared;
        cluster = shared.cluster();
    }

    private long streams() {
        List<String> name = List.of("cursor", "originatingCommand", "comment", "mongowatch", "cluster");
        return Fixtures.streamCursors(cluster).stream()
                .filter(cursor -> cursor.getEmbedded(name, "").equals("sidecars"))
                .count();
    }

    private static List<AgentProcess> watchers(List<AgentProcess> agents) {
        return agents.stream()
                .filter(agent -> agent.metric("mongowatch_cluster_role") == 1)
                .toList();
    }

    @Test
    void settleOnOneWatcherAndTakeOverFromAFrozenOrKilledOne() {
        String settings = keptTo("sidecars", "cluster: {role: auto}");
        List<AgentProcess> agents = new ArrayList<>(cluster.routers().stream()
                .map(router -> new AgentProcess(shared.loginAt("mongodb://" + router.address()), settings))
                .toList());
        try {
            until("one set of streams", 45, () -> watchers(agents).size() == 1 && streams() == 2);
            AgentProcess first = watchers(agents).get(0);
            List<AgentProcess> standbys =
                    agents.stream().filter(agent -> !agent.equals(first)).toList();
            until(
                    "standbys to name the watcher",
                    20,
                    () -> standbys.stream()
                            .allMatch(standby -> standby.verdict("detectors", "hot_shard")
                                    .getString("reason")
                                    .endsWith(first.address().replaceAll(".*:", ":"))));
            assertThat(shared.command("check", "--for=8s", settings).exitCode()).isZero();
            assertThat(watchers(agents)).containsExactly(first);
            first.process().signal("STOP");
            System.out.println("takeover after a freeze: "
                    + until("a takeover", 45, () -> watchers(standbys).size() == 1));
            first.process().signal("CONT");
            until("one watcher again", 45, () -> watchers(agents).size() == 1 && streams() == 2);
            AgentProcess second = watchers(agents).get(0);
            second.close();
            agents.remove(second);
            System.out.println("takeover after a kill: "
                    + until(
                            "a takeover",
                            45,
                            () -> watchers(agents).size() == 1
                                    && watchers(agents).get(0).seesAll()));
            Fixtures.insert(Fixtures.hashed(cluster, "sidecars", "orders"), 100);
            Fixtures.awaitInserts(watchers(agents).get(0), "orders", 100);
        } finally {
            agents.forEach(AgentProcess::close);
        }
    }
}
