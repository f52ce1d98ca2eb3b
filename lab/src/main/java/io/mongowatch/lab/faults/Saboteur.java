package io.mongowatch.lab.faults;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;

import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Node;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** Carries out the faults. The first shard has three members. */
final class Saboteur {
    private static final List<String> AGENTS_COMMANDS =
            List.of("aggregate", "find", "getMore", "serverStatus", "hello", "replSetGetStatus");

    private final Cluster cluster;
    private final Ledger ledger;
    private final Watch target;
    private final List<Watch> watches;
    private final Random random;

    /** Only the agents of the target are killed. */
    Saboteur(Cluster cluster, Ledger ledger, Watch target, List<Watch> watches, Random random) {
        this.cluster = cluster;
        this.ledger = ledger;
        this.target = target;
        this.watches = watches;
        this.random = random;
    }

    void commit(Fault fault) {
        switch (fault) {
            case KILL_SECONDARY -> restart(any(secondaries()).process());
            case KILL_PRIMARY -> restart(cluster.primary("shard1").process());
            case KILL_ROUTER -> restart(cluster.routers().get(0).process());
            case KILL_LONE_SHARD -> restart(cluster.primary("shard2").process());
            case KILL_CONFIG_SERVER -> restart(cluster.primary("config").process());
            case FREEZE_SERVER -> freeze(any(cluster.nodes()).process());
            case STEP_DOWN ->
                until(
                        "a step-down",
                        60,
                        () -> cluster.primary("shard1")
                                        .admin(doc("replSetStepDown", 3, "secondaryCatchUpPeriodSecs", 2))
                                != null);
            case ROLLBACK -> rollBack();
            case CUT_AGENT_FROM_SERVER -> cutAgent(any(cluster.nodes()));
            case CUT_SECONDARY_FROM_SET -> cutSecondary(any(secondaries()));
            case STEP_AGENT_CLOCK -> {
                any(watches).clock.setAhead(random.nextInt(1200) - 600);
                pause(1500);
            }
            case FILL_AGENT_DISK -> fillDisk(any(watches).watcher().process());
            case FREEZE_AGENT -> freeze(any(watches).watcher().process());
            case KILL_AGENT -> {
                AgentProcess watcher = target.watcher();
                restart(watcher.process());
                watcher.awaitReady();
            }
            case TAKEOVER -> {
                AgentProcess old = target.watcher();
                old.process().close();
                target.watcher();
                old.process().startAgain();
                old.awaitReady();
            }
        }
        awaitHealth();
    }

    private <T> T any(List<T> items) {
        return items.get(random.nextInt(items.size()));
    }

    /** Mostly brief, and now and then past the agent's time limits. */
    private void last() {
        pause(random.nextInt(12) == 0 ? 9000 + random.nextInt(3000) : 300 + random.nextInt(2200));
    }

    private List<Node> secondaries() {
        return cluster.members("shard1").stream()
                .filter(node -> !node.isPrimary())
                .toList();
    }

    private void restart(ChildProcess process) {
        process.close();
        pause(random.nextInt(1000));
        process.startAgain();
    }

    private void freeze(ChildProcess process) {
        process.signal("STOP");
        last();
        process.signal("CONT");
    }

    private void cutAgent(Node node) {
        node.failAgent(AGENTS_COMMANDS, doc("closeConnection", true));
        last();
        node.failPoint("failCommand", false);
    }

    /** It neither fetches the oplog nor answers the others' heartbeats. */
    private void cutSecondary(Node node) {
        node.failPoint("stopReplProducer", true);
        node.failPeers("replSetHeartbeat", doc("closeConnection", true));
        last();
        Stream.of("stopReplProducer", "failCommand").forEach(name -> node.failPoint(name, false));
    }

    private static void fillDisk(ChildProcess agent) {
        agent.limitFileSize("1");
        pause(5500);
        agent.limitFileSize("unlimited");
    }

    private void rollBack() {
        Node primary = cluster.primary("shard1");
        List<Node> others = secondaries();
        others.forEach(node -> node.process().close());
        ledger.writeWithoutMajority();
        pause(1000);
        primary.process().close();
        others.forEach(node -> node.process().startAgain());
        until("a new primary", 90, () -> cluster.primary("shard1") != null);
        primary.process().startAgain();
    }

    private void awaitHealth() {
        cluster.nodes().forEach(Node::awaitAnswer);
        for (String set : List.of("config", "shard1", "shard2")) {
            until(
                    set + " to be whole",
                    120,
                    () -> cluster.primary(set) != null
                            && cluster.members(set).stream().allMatch(node -> node.isPrimary() || node.isSecondary()));
        }
    }
}
