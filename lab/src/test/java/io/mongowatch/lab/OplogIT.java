package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.MongoException;
import com.mongodb.WriteConcern;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Logins;
import io.mongowatch.lab.cluster.Node;
import io.mongowatch.lab.cluster.Scratch;
import io.mongowatch.lab.incident.ScenarioContext;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.Writer;
import io.vertx.core.json.JsonObject;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.bson.BsonDateTime;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** The oplog feed on a cluster with logins and a three-member shard, beside change streams. */
@Tag("long")
@TestMethodOrder(MethodOrderer.MethodName.class)
class OplogIT {
    private static Cluster cluster;
    private static Map<String, String> login;

    @BeforeAll
    static void start() {
        cluster = Layout.sharded(2)
                .auth()
                .member(doc())
                .member(doc())
                .mongod(
                        "--setParameter",
                        "maxNumberOfTransactionOperationsInSingleOplogEntry=6",
                        "--setParameter",
                        "orphanCleanupDelaySecs=0")
                .start();
        login = Logins.leastPrivilege(cluster, "--oplog");
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Test
    void aRandomWorkloadWithFailoversGivesTheSameWritesThroughBothFeeds() {
        try (FeedTap streams = new FeedTap(login, "per_shard");
                FeedTap oplog = new FeedTap(login, "oplog");
                FeedTap changing = new FeedTap(login, "oplog")) {
            RandomWrites writes = new RandomWrites(cluster, "random", Long.getLong("lab.seed", 1));
            List<Runnable> faults = List.of(
                    OplogIT::stepDown,
                    writes::moveHomeAndBack,
                    () -> abortAfterPrepare(writes),
                    () -> restart(secondaries().get(0)),
                    () -> restart(secondaries().get(1)),
                    OplogIT::rollBack);
            for (int round = 0; round < faults.size(); round++) {
                CompletableFuture<Void> running = CompletableFuture.runAsync(() -> writes.run(120));
                changing.switchTo(round % 2 == 0 ? "per_shard" : "oplog");
                // Only failovers meet the writes half way. The other faults need them to have ended.
                if (Set.of(1, 2, 5).contains(round)) {
                    running.join();
                }
                faults.get(round).run();
                running.join();
            }
            writes.run(60);
            writes.finish(List.of(streams, oplog, changing));
            FeedContract.assertSameWrites("random", streams, oplog);
            FeedContract.assertSameWrites("random", streams, changing);
            assertThat(oplog.writesTo("undone.c")).hasSize(1);
            assertThat(oplog.writesTo("random.readings")).isNotEmpty().allMatch(write -> write.op() == Write.Op.INSERT);
            assertThat(oplog.writes(""))
                    .extracting(write -> write.writer().kind())
                    .contains(Writer.Kind.RETRYABLE, Writer.Kind.TRANSACTION, Writer.Kind.SESSIONLESS)
                    .doesNotContain(Writer.Kind.UNKNOWN);
            System.out.println("The feeds agree on " + oplog.writes("").size() + " writes on " + cluster.version());
        }
    }

    private static List<Node> secondaries() {
        return cluster.members("shard1").stream()
                .filter(node -> !node.isPrimary())
                .toList();
    }

    private static void stepDown() {
        pause(500);
        until(
                "a step-down",
                30,
                () -> cluster.primary("shard1").admin(doc("replSetStepDown", 5, "secondaryCatchUpPeriodSecs", 4))
                        != null);
        awaitWholeSet();
    }

    private static void restart(Node node) {
        node.process().close();
        node.process().startAgain();
        awaitWholeSet();
    }

    private static void awaitWholeSet() {
        until(
                "three healthy members",
                120,
                () ->
                        cluster
                                        .primary("shard1")
                                        .admin(doc("replSetGetStatus", 1))
                                        .getList("members", Document.class)
                                        .stream()
                                        .filter(member -> member.getInteger("state") == 2)
                                        .count()
                                == 2);
    }

    /** One shard prepares, and the other refuses to a moment later. */
    private static void abortAfterPrepare(RandomWrites writes) {
        Node other = cluster.primary("shard2");
        other.failPeers("prepareTransaction", doc("errorCode", 251, "blockConnection", true, "blockTimeMS", 300));
        for (int i = 0; i < 5; i++) {
            try {
                writes.transaction();
            } catch (MongoException e) {
                assertThat(e.getCode()).isEqualTo(251);
            }
        }
        other.failPoint("failCommand", false);
        assertThat(cluster.primary("shard1")
                        .client()
                        .getDatabase("local")
                        .getCollection("oplog.rs")
                        .countDocuments(doc("o.abortTransaction", 1)))
                .isPositive();
    }

    /** The primary takes writes that reach nobody else, and loses them. */
    private static void rollBack() {
        cluster.admin(doc("enableSharding", "undone", "primaryShard", "shard1"));
        MongoCollection<Document> undone = Fixtures.collection(cluster, "undone", "c");
        undone.withWriteConcern(new WriteConcern(3)).insertOne(doc());
        Node primary = cluster.primary("shard1");
        List<Node> others = secondaries();
        others.forEach(node -> node.process().close());
        undone.withWriteConcern(WriteConcern.W1.withJournal(true)).insertMany(List.of(doc(), doc(), doc()));
        pause(3000);
        primary.process().close();
        others.forEach(node -> node.process().startAgain());
        until("a new primary", 60, () -> cluster.primary("shard1") != null);
        primary.process().startAgain();
        until("the rollback", 60, () -> primary.process().output().contains("Rollback complete"));
        awaitWholeSet();
        assertThat(undone.countDocuments()).isEqualTo(1);
    }

    @Test
    void itReadsASecondaryNamesTheWriterAndKeepsValuesToItself() throws Exception {
        cluster.admin(doc("createUser", "forum", "pwd", "labonly", "roles", List.of("readWriteAnyDatabase")));
        cluster.admin(doc("enableSharding", "forum", "primaryShard", "shard1"));
        Path state = Scratch.directory();
        try (MongoClient app =
                        MongoClients.create(cluster.uri().replace("//", "//forum:labonly@") + "/?appName=forum-web");
                AgentProcess agent = new AgentProcess(
                                login, "--stream.mode=oplog", "--log.level=debug", "--state.dir=" + state)
                        .awaitSight();
                AgentProcess standby = new AgentProcess(login, "--stream.mode=oplog")) {
            MongoCollection<Document> threads = app.getDatabase("forum").getCollection("threads");
            threads.insertOne(doc("_id", 1));
            // A save every two seconds is too brief to be caught running.
            try (AutoCloseable saves = Fixtures.repeating(
                    2000,
                    turn -> threads.updateOne(
                            doc("_id", 1),
                            doc("$set", doc("posts", Collections.nCopies(300, "c4naryvalue".repeat(100) + turn)))))) {
                until(
                        "the writer's name",
                        60,
                        () -> Fixtures.awaitFinding(agent, "array_rewrite")
                                .getJsonObject("evidence")
                                .containsKey("app_name"));
                assertThat(Fixtures.awaitFinding(agent, "array_rewrite")
                                .getJsonObject("evidence")
                                .getMap())
                        .containsEntry("user", "forum@admin")
                        .containsEntry("app_name", "forum-web");
            }
            assertThat(standby.status().getString("role")).isEqualTo("standby");
            assertThat(secondaries().stream().flatMap(node -> tailingCursors(node).stream()))
                    .hasSize(1);
            assertThat(tailingCursors(cluster.primary("shard1"))).isEmpty();
            for (String route : List.of("/metrics", "/api/v1/findings", "/api/v1/status", "/api/v1/episodes")) {
                assertThat(agent.get(route)).doesNotContain("c4naryvalue");
            }
            agent.process().stop();
            assertThat(agent.process().output()).doesNotContain("c4naryvalue");
            assertThat(new String(Files.readAllBytes(state.resolve("history.db")), UTF_8))
                    .doesNotContain("c4naryvalue");
        }
    }

    /** Those of agents that are running. */
    private static List<Document> tailingCursors(Node node) {
        return node.client()
                .getDatabase("admin")
                .aggregate(List.of(
                        doc("$currentOp", doc("allUsers", true, "idleCursors", true)),
                        doc(
                                "$match",
                                doc(
                                        "cursor.tailable",
                                        true,
                                        "cursor.originatingCommand.comment.mongowatch",
                                        doc("$exists", true),
                                        "cursor.lastAccessDate",
                                        doc("$gt", new BsonDateTime(System.currentTimeMillis() - 5000))))))
                .into(new ArrayList<>());
    }

    @Test
    void aStormAmidSingleWritesIsCountedExactly() throws Exception {
        MongoCollection<Document> copies = Fixtures.collection(cluster, "storm", "copies");
        ScenarioContext.fill(copies, 0, 50_000, i -> doc("_id", i, "title", "old"));
        try (AgentProcess agent = new AgentProcess(login, "--stream.mode=oplog", "--cluster.role=on").awaitSight();
                AutoCloseable singles = Fixtures.repeating(
                        20, turn -> copies.updateOne(doc("_id", turn), doc("$set", doc("title", "edit" + turn))))) {
            pause(12_000);
            copies.updateMany(doc(), doc("$set", doc("title", "new")));
            until(
                    "the storm's end",
                    60,
                    () -> !Fixtures.awaitFinding(agent, "fanout_storm")
                            .getJsonObject("evidence")
                            .getBoolean("running"));
            JsonObject evidence = Fixtures.awaitFinding(agent, "fanout_storm").getJsonObject("evidence");
            assertThat(evidence.getInteger("documents")).isEqualTo(50_000);
            assertThat(evidence.getBoolean("estimated")).isFalse();
        }
    }

    @Test
    void withoutTheGrantItSaysSoAndReadsChangeStreams() {
        Map<String, String> lesser = Logins.create(cluster, "lesser", List.of("mongowatch"), List.of("read"));
        try (AgentProcess agent = new AgentProcess(lesser, "--stream.mode=oplog", "--cluster.role=on")) {
            until(
                    "the change streams",
                    30,
                    () -> agent.verdict("sources", "stream").getString("state").equals("fine"));
            assertThat(agent.verdict("sources", "stream").getString("reason"))
                    .contains("reading change streams", "grants --oplog");
            Fixtures.insert(Fixtures.collection(cluster, "lesser", "counted"), 100);
            Fixtures.awaitInserts(agent, "counted", 100);
            assertThat(agent.process().output()).containsOnlyOnce("Reading change streams");
        }
    }
}
