package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.WriteConcern;
import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Logins;
import io.mongowatch.lab.cluster.Node;
import io.mongowatch.lab.cluster.Scratch;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonTimestamp;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Servers killed, frozen, stepped down and restarted under load. */
@Tag("long")
class FaultsIT {
    private static final int RANDOM_FAULTS = Integer.getInteger("faults", 50);

    @Test
    void staysHonestAndCountsEachWriteOnceThroughRandomFaults() throws Exception {
        try (Cluster cluster = Layout.sharded(2).member(doc()).member(doc()).start();
                AgentProcess agent = AgentProcess.watching(cluster)) {
            MongoCollection<Document> orders = Fixtures.hashed(cluster, "shop", "orders");
            Random random = new Random(7);
            Map<String, DoubleSummaryStatistics> recoveries = new TreeMap<>();
            try (AutoCloseable load = Fixtures.repeating(100, turn -> Fixtures.insert(orders, 10))) {
                for (int i = 0; i < RANDOM_FAULTS; i++) {
                    String target =
                            List.of("mongos", "shard1", "shard2", "config").get(random.nextInt(4));
                    String fault = List.of("kill", "freeze", "restart", "step down")
                            .get(random.nextInt(target.equals("shard1") ? 4 : 3));
                    until("a primary", 60, () -> cluster.primary(target.equals("mongos") ? "config" : target) != null);
                    inflict(fault, target.equals("mongos") ? cluster.routers().get(0) : cluster.primary(target), () -> {
                        pause(random.nextInt(2000));
                        assertAnswers(agent);
                    });
                    double counted = agent.metric("mongowatch_snapshot_timestamp_seconds");
                    recoveries
                            .computeIfAbsent(fault + " " + target, unused -> new DoubleSummaryStatistics())
                            .accept(until(
                                    "recovery from " + fault + " " + target,
                                    30,
                                    () -> agent.metric("mongowatch_snapshot_timestamp_seconds") > counted
                                            && agent.seesAll()));
                }
            }
            recoveries.forEach((fault, seconds) -> System.out.printf(
                    "%s: %d times, recovered within %.0f s%n", fault, seconds.getCount(), seconds.getMax()));
            until("the cluster", 60, () -> orders.countDocuments() > 0);
            Fixtures.awaitInserts(agent, "orders", (double) orders.countDocuments());
            assertThat(agent.metric("mongowatch_stream_gaps_total") + agent.metric("mongowatch_detector_errors_total"))
                    .isZero();
            assertThat(agent.process()
                            .output()
                            .lines()
                            .filter(line -> line.contains(" opened: ") || line.contains("ERROR")))
                    // A set of one member holds a real election each time that it returns.
                    .allMatch(line -> line.contains("replication_lag") || line.contains("election_storm"));
        }
    }

    private static void inflict(String fault, Node node, Runnable meanwhile) {
        switch (fault) {
            case "kill" -> node.process().close();
            case "restart" -> node.process().stop();
            case "freeze" -> node.process().signal("STOP");
            default -> node.admin(doc("replSetStepDown", 2, "secondaryCatchUpPeriodSecs", 1, "force", true));
        }
        meanwhile.run();
        if (node.process().isAlive()) {
            node.process().signal("CONT");
        } else {
            node.process().startAgain();
        }
        node.awaitAnswer();
    }

    private static void assertAnswers(AgentProcess agent) {
        assertThat(Stream.of("/-/ready", "/-/healthy", "/metrics", "/api/v1/status")
                        .map(agent::get))
                .noneMatch(String::isEmpty);
    }

    @Test
    void reportsALostMajorityAndLeavesTheArbiterAlone() throws Exception {
        try (Cluster cluster = Layout.sharded(2)
                        .member(doc("priority", 0))
                        .member(doc("arbiterOnly", true))
                        .auth()
                        .start();
                AgentProcess agent = new AgentProcess(Logins.leastPrivilege(cluster)).awaitSight()) {
            MongoCollection<Document> orders =
                    Fixtures.hashed(cluster, "shop", "orders").withWriteConcern(WriteConcern.W1);
            try (AutoCloseable load = Fixtures.repeating(200, turn -> Fixtures.insert(orders, 4))) {
                until("writes", 20, () -> Fixtures.inserts(agent, "orders") > 50);
                inflict("kill", cluster.members("shard1").get(1), () -> {
                    assertThat(Fixtures.awaitFinding(agent, "replication_lag").encode())
                            .contains("critical", "lost_majority");
                    until(
                            "the stall",
                            40,
                            () -> agent.verdict("sources", "stream")
                                    .getString("reason", "")
                                    .contains("stalled"));
                    assertThat(agent.metric("mongowatch_writes_total", "shard1"))
                            .isNaN();
                    assertThat(agent.metric("mongowatch_writes_total", "shard2"))
                            .isPositive();
                });
            }
            Fixtures.awaitInserts(agent, "orders", (double) orders.countDocuments());
            assertThat(cluster.members("shard1")
                            .get(2)
                            .process()
                            .output()
                            .lines()
                            .filter(line -> line.contains("mongowatchShard")))
                    .isEmpty();
        }
    }

    @Test
    void sixtyStreamsCatchUpAtOnceInTheShippedHeap() {
        List<String> databases = IntStream.range(0, 60).mapToObj(i -> "db" + i).toList();
        List<Object> roles = Stream.<Object>concat(
                        Stream.of("clusterMonitor"), databases.stream().map(name -> doc("role", "read", "db", name)))
                .toList();
        try (Cluster cluster = Layout.replicaSet().auth().start();
                AgentProcess agent = new AgentProcess(
                                Logins.create(cluster, "many", roles, List.of()),
                                "--config.file=" + Scratch.file("settings.yml", "stream: {sample_above: 0}"),
                                "--state.dir=" + Scratch.directory())
                        .awaitSight()) {
            until(
                    "every stream",
                    30,
                    () -> agent.status().getJsonArray("streams").size() == databases.size());
            agent.process().stop();
            IntStream.range(0, 8)
                    .forEach(round -> databases.forEach(
                            name -> Fixtures.insert(Fixtures.collection(cluster, name, "orders"), 500)));
            agent.process().startAgain();
            until(
                    "the backlog",
                    180,
                    () -> !agent.process().isAlive() || Fixtures.inserts(agent, "orders") >= 4000 * databases.size());
            Fixtures.awaitInserts(agent, "orders", 4000.0 * databases.size());
            System.out.println("peak resident KiB: " + agent.process().status("VmHWM"));
        }
    }

    @Test
    void getsPastAStretchOfOplogThatTakesLongToScan() {
        try (Cluster cluster = Layout.replicaSet().start();
                AgentProcess agent = AgentProcess.watching(cluster)) {
            Node primary = cluster.primary("shard1");
            primary.failAgent(List.of("getMore"), doc("blockConnection", true, "blockTimeMS", 12_000));
            until("the time limit", 30, () -> agent.process().output().contains("Cannot read stream"));
            Fixtures.insert(Fixtures.collection(cluster, "shop", "orders"), 10);
            Fixtures.awaitInserts(agent, "orders", 10);
            primary.failPoint("failCommand", false);
            agent.awaitSight();
            Fixtures.insert(Fixtures.collection(cluster, "shop", "orders"), 10);
            Fixtures.awaitInserts(agent, "orders", 20);
            assertThat(agent.metric("mongowatch_stream_gaps_total")).isZero();
        }
    }

    @Test
    void anIdleStreamKeepsItsPlaceAndALostOneIsOneGap() {
        try (Cluster cluster = Layout.replicaSet()
                        .oplogMegabytes(8)
                        .mongod("--syncdelay", "1")
                        .auth()
                        .start();
                AgentProcess agent = new AgentProcess(
                                Logins.create(
                                        cluster,
                                        "quiet",
                                        List.of("clusterMonitor", doc("role", "read", "db", "quiet")),
                                        List.of()),
                                "--state.dir=" + Scratch.directory())
                        .awaitSight()) {
            MongoCollection<Document> quiet = Fixtures.collection(cluster, "quiet", "quiet");
            Runnable rollOplog = () -> {
                int from = (int) (System.currentTimeMillis() / 1000) + 1;
                until("the oplog to roll", 90, () -> {
                    Fixtures.collection(cluster, "busy", "busy").insertOne(doc("pad", new byte[200_000]));
                    return Fixtures.collection(cluster, "local", "oplog.rs")
                                    .find()
                                    .first()
                                    .get("ts", BsonTimestamp.class)
                                    .getTime()
                            > from;
                });
            };
            rollOplog.run();
            agent.process().stop();
            Fixtures.insert(quiet, 5);
            agent.process().startAgain();
            Fixtures.awaitInserts(agent, "quiet", 5);
            assertThat(agent.metric("mongowatch_stream_gaps_total")).isZero();
            agent.process().stop();
            rollOplog.run();
            agent.process().startAgain();
            until(
                    "the gap",
                    30,
                    () -> agent.metric("mongowatch_stream_gaps_total", "history_lost") == 1 && agent.seesAll());
            Fixtures.insert(quiet, 7);
            Fixtures.awaitInserts(agent, "quiet", 7);
            assertThat(agent.metric("mongowatch_stream_gaps_total")).isEqualTo(1);
        }
    }
}
