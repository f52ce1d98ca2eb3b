package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Logins;
import io.mongowatch.lab.cluster.Node;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Two agents beside two routers, of which the watcher dies during an outage. */
@Tag("long")
class TakeoverIT {
    private static AgentProcess agent(Map<String, String> login, Node router) {
        Map<String, String> environment = new HashMap<>(login);
        environment.put("MONGODB_URI", "mongodb://" + router.address());
        return new AgentProcess(environment);
    }

    private static void awaitRole(AgentProcess agent, String role) {
        System.out.printf(
                "%s in %.0f s%n",
                role, until(role, 60, () -> agent.status().getString("role").equals(role)));
    }

    private static void awaitPage(AgentProcess agent, String shard) {
        System.out.printf(
                "page for %s in %.0f s%n",
                shard,
                until(
                        "a page for " + shard,
                        70,
                        () -> agent.metric("mongowatch_alert", "shard_unavailable", "critical", "\"" + shard + "\"")
                                == 1));
    }

    @Test
    void besideADeadShardAnAgentStandsByWhileTheWatcherLivesAndThenTakesOverAndPages() {
        try (Cluster cluster = Layout.sharded(2).routers(2).auth().start()) {
            Map<String, String> login = Logins.leastPrivilege(cluster);
            try (AgentProcess first = agent(login, cluster.routers().get(0)).awaitSight()) {
                cluster.primary("shard1").process().close();
                try (AgentProcess second = agent(login, cluster.routers().get(1))) {
                    awaitRole(second, "standby");
                    awaitPage(first, "shard1");
                    assertThat(second.status().getString("role")).isEqualTo("standby");

                    first.close();
                    awaitRole(second, "watcher");
                    awaitPage(second, "shard1");
                }
            }
        }
    }

    @Test
    void withoutTheConfigServersAStandbyTakesOverAndPages() {
        try (Cluster cluster = Layout.sharded(1).routers(2).auth().start()) {
            Map<String, String> login = Logins.leastPrivilege(cluster);
            try (AgentProcess first = agent(login, cluster.routers().get(0)).awaitSight();
                    AgentProcess second = agent(login, cluster.routers().get(1))) {
                awaitRole(second, "standby");
                cluster.primary("config").process().close();
                first.close();

                awaitRole(second, "watcher");
                // Mongos soon cannot check the login, and then the page is that for an unreachable database.
                try {
                    until(
                            "a page",
                            70,
                            () -> second.metric("mongowatch_up") == 0
                                    || second.metric("mongowatch_alert", "shard_unavailable", "\"config\"") == 1);
                } finally {
                    System.out.println(second.status().getJsonArray("sources"));
                }
            }
        }
    }
}
