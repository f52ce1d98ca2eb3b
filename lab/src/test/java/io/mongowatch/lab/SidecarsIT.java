package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Three identical agents, each beside its own router. */
class SidecarsIT {
    private static List<AgentProcess> watchers(List<AgentProcess> agents) {
        return agents.stream()
                .filter(agent -> agent.metric("mongowatch_cluster_role") == 1)
                .toList();
    }

    @Test
    void settleOnOneWatcherAndTakeOverFromAFrozenOrKilledOne() {
        try (Cluster cluster = Layout.sharded(2).routers(3).start()) {
            List<AgentProcess> agents = new ArrayList<>(cluster.routers().parallelStream()
                    .map(router -> new AgentProcess(Map.of("MONGODB_URI", "mongodb://" + router.address())))
                    .toList());
            try {
                until(
                        "one set of streams",
                        45,
                        () -> watchers(agents).size() == 1
                                && Fixtures.streamCursors(cluster).size() == 2);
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
                assertThat(AgentProcess.command(Map.of("MONGODB_URI", cluster.uri()), "check", "--for=8s")
                                .exitCode())
                        .isZero();
                assertThat(watchers(agents)).containsExactly(first);
                first.process().signal("STOP");
                System.out.println("takeover after a freeze: "
                        + until("a takeover", 45, () -> watchers(standbys).size() == 1));
                first.process().signal("CONT");
                until(
                        "one watcher again",
                        45,
                        () -> watchers(agents).size() == 1
                                && Fixtures.streamCursors(cluster).size() == 2);
                AgentProcess second = watchers(agents).get(0);
                second.close();
                agents.remove(second);
                System.out.println("takeover after a kill: "
                        + until(
                                "a takeover",
                                45,
                                () -> watchers(agents).size() == 1
                                        && watchers(agents).get(0).seesAll()));
                Fixtures.insert(Fixtures.hashed(cluster, "shop", "orders"), 100);
                Fixtures.awaitInserts(watchers(agents).get(0), "orders", 100);
            } finally {
                agents.forEach(AgentProcess::close);
            }
        }
    }
}
