package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoDatabase;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Logins;
import io.mongowatch.lab.cluster.Node;
import io.mongowatch.lab.cluster.Scratch;
import io.mongowatch.lab.incident.ScenarioContext;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.Date;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Faults that lie where a first look does not reach, and remedies that must hit only their target. */
@Tag("long")
class HiddenFaultsIT {
    private static Cluster cluster;
    private static AgentProcess agent;
    private static Path otherVolume;

    @BeforeAll
    static void start() throws IOException {
        cluster = Layout.sharded(2)
                .member(doc("priority", 0))
                .mongod("--directoryperdb")
                .auth()
                .start();
        // A primary keeps one database on a smaller file system than the rest.
        otherVolume = Files.createTempDirectory(Path.of("/dev/shm"), "mongowatch");
        Path data = Path.of(cluster.primary("shard1")
                .admin(doc("getCmdLineOpts", 1))
                .getEmbedded(List.of("parsed", "storage", "dbPath"), String.class));
        Files.createSymbolicLink(data.resolve("archive"), otherVolume);
        cluster.admin(doc("enableSharding", "archive", "primaryShard", "shard1"));
        cluster.admin(doc("enableSharding", "shop", "primaryShard", "shard2"));
        Fixtures.insert(Fixtures.collection(cluster, "archive", "orders"), 10);
        Fixtures.insert(Fixtures.collection(cluster, "shop", "orders"), 10);
        plantDrift();
        plantExpired();
        long reserveKib = Files.getFileStore(otherVolume).getUsableSpace() / 1024 + 1024;
        agent = new AgentProcess(
                        Logins.leastPrivilege(cluster),
                        "--config.file="
                                + Scratch.file(
                                        "mongowatch.yml",
                                        "detectors: {disk_space: {min_free: " + reserveKib
                                                + "KiB}, blocked_operations: {max_wait: 3s}}"))
                .awaitSight();
    }

    @AfterAll
    static void stop() throws IOException {
        agent.close();
        cluster.close();
        try (Stream<Path> files = Files.walk(otherVolume)) {
            files.sorted(Comparator.reverseOrder())
                    .forEach(file -> file.toFile().delete());
        }
    }

    private static void plantDrift() {
        ScenarioContext.fill(Fixtures.collection(cluster, "shop", "users"), 0, 900, i -> {
            Document user = doc("zip", i < 600 ? i : "" + i, "age", i % 20 == 0 ? "old" : 30);
            user.append("alice.smith@example.com", i % 10 == 0 ? "yes" : true);
            return i < 600 ? user : user.append("schema_version", 2);
        });
    }

    private static void plantExpired() {
        Node primary = cluster.primary("shard2");
        primary.admin(doc("setParameter", 1, "ttlMonitorEnabled", false));
        MongoDatabase shop = cluster.client().getDatabase("shop");
        shop.runCommand(doc("create", "readings", "timeseries", doc("timeField", "at"), "expireAfterSeconds", 60));
        shop.runCommand(doc(
                "create",
                "events",
                "clusteredIndex",
                doc("key", doc("_id", 1), "unique", true),
                "expireAfterSeconds",
                60));
        Instant old = Instant.now().minus(Duration.ofDays(3));
        ScenarioContext.fill(shop.getCollection("readings"), 0, 1500, i -> doc("at", Date.from(old.plusSeconds(i))));
        ScenarioContext.fill(shop.getCollection("events"), 0, 1500, i -> doc("_id", Date.from(old.plusSeconds(i))));
    }

    private static List<JsonObject> open(String kind) {
        return agent.findings().stream()
                .filter(finding -> finding.getString("kind").equals(kind))
                .toList();
    }

    private static JsonObject awaitBlock(String cause, String words) {
        Predicate<JsonObject> wanted =
                finding -> finding.getJsonObject("evidence").getString("cause").equals(cause)
                        && finding.getString("remedy").contains(words);
        until(cause, 40, () -> open("blocked_operations").stream().anyMatch(wanted));
        JsonObject finding =
                open("blocked_operations").stream().filter(wanted).findFirst().orElseThrow();
        System.out.println(finding.getString("summary"));
        return finding;
    }

    private static String onRouter(String... commands) {
        return MemberShell.run(cluster.routers().get(0), commands);
    }

    private static CompletableFuture<Void> inBackground(Runnable work) {
        return CompletableFuture.runAsync(work, task -> new Thread(task).start());
    }

    private static void touch(MongoClient client, ClientSession session, String database, int n) {
        client.getDatabase(database).getCollection("orders").updateOne(session, doc("n", n), doc("$inc", doc("v", 1)));
    }

    private static CompletableFuture<Void> writeTo(int n) {
        return inBackground(() ->
                Fixtures.collection(cluster, "shop", "orders").updateOne(doc("n", n), doc("$inc", doc("v", 1))));
    }

    @Test
    void aDatabaseOnItsOwnVolumeIsJudged() {
        String words = "database archive on " + cluster.primary("shard1").address();
        try {
            until(words, 60, () -> open("disk_space").toString().contains(words));
        } finally {
            System.out.println(agent.verdict("detectors", "disk_space"));
        }

        assertThat(onRouter(open("disk_space").get(0).getString("confirm"))).contains("fsUsedSize");
        assertThat(agent.metric("mongowatch_member_disk_free_bytes", "config")).isPositive();
        assertThat(agent.metric(
                        "mongowatch_member_disk_free_bytes",
                        cluster.members("shard1").get(1).address()))
                .isPositive();
        assertThat(agent.verdict("detectors", "disk_space").encode())
                .contains("no forecast yet")
                .doesNotContain("not known", cluster.primary("shard1").address() + ": a database may lie");
    }

    @Test
    void aMigrationExcusesOnlyItsOwnField() {
        until("the drift", 60, () -> open("schema_drift").size() >= 2);

        assertThat(open("schema_drift"))
                .extracting(finding -> finding.getString("culprit"))
                .containsExactlyInAnyOrder("age", "*");
        assertThat(agent.get("/metrics") + agent.process().output()).doesNotContain("alice");
        assertThat(onRouter(open("schema_drift").stream()
                        .map(finding -> finding.getString("confirm"))
                        .toArray(String[]::new)))
                .contains("alice.smith@example.com", "count");
    }

    @Test
    void aTimeSeriesAndAClusteredCollectionThatDoNotExpireAreFound() {
        until("both backlogs", 120, () -> open("ttl_backlog").size() == 2);

        assertThat(open("ttl_backlog"))
                .allMatch(finding -> finding.getString("summary").startsWith("1,500 documents"));
        onRouter(open("ttl_backlog").stream()
                .map(finding -> finding.getString("confirm"))
                .toArray(String[]::new));
    }

    @Test
    void ofTwoTransactionsNoneIsKilledOnAGuessAndAnOldCommandSparesTheSessionsNextOne() {
        try (MongoClient mail = MongoClients.create(cluster.rootUri().replace("lab-shop", "mail"));
                MongoClient billing = MongoClients.create(cluster.rootUri().replace("lab-shop", "billing"));
                ClientSession innocent = mail.startSession();
                ClientSession guilty = billing.startSession()) {
            innocent.startTransaction();
            touch(mail, innocent, "shop", 1);
            guilty.startTransaction();
            touch(billing, guilty, "shop", 2);
            CompletableFuture<Void> writer = writeTo(2);

            String listing = Mongosh.commandIn(
                    awaitBlock("idle_transaction", "This ends none").getString("remedy"));
            String kill = onRouter(listing + ".find(each => each.appName === 'billing').endWith")
                    .strip();
            assertThat(writer).isNotDone();
            onRouter(kill);
            until("the writer to finish", 10, writer::isDone);
            innocent.commitTransaction();

            guilty.abortTransaction();
            guilty.startTransaction();
            touch(billing, guilty, "shop", 3);
            writer = writeTo(3);
            assertThat(onRouter(kill)).contains("Nothing was done");
            onRouter(Mongosh.commandIn(
                    awaitBlock("idle_transaction", "End the transaction").getString("remedy")));
            until("the next writer to finish", 10, writer::isDone);
        }
    }

    @Test
    void aLockIsReleasedOnlyWhereAndWhileItIsHeld() {
        Node holder = cluster.primary("shard2");
        holder.admin(doc("fsync", 1, "lock", true));
        CompletableFuture<Void> writer = writeTo(5);
        String unlock = Mongosh.commandIn(awaitBlock("fsync_lock", "").getString("remedy"));
        assertThat(onRouter(unlock)).contains("Nothing was done");
        assertThat(MemberShell.run(holder, unlock)).contains("lockCount");
        until("the writer to finish", 10, writer::isDone);

        CompletableFuture<Void> lock = inBackground(() -> holder.admin(doc("sleep", 1, "lock", "w", "secs", 50)));
        until(
                "the lock",
                10,
                () -> !holder.admin(doc("currentOp", 1, "locks.Global", "W", "waitingForLock", false))
                        .getList("inprog", Document.class)
                        .isEmpty());
        writer = writeTo(6);
        String kill = Mongosh.commandIn(awaitBlock("exclusive_lock", "killOp").getString("remedy"));
        assertThat(onRouter(kill, "sleep(1000)", kill)).containsOnlyOnce("Nothing was done");
        until("the holder to end", 10, lock::isCompletedExceptionally);
        until("the next writer to finish", 10, writer::isDone);
    }

    @Test
    void aWriteBehindAPreparedTransactionPages() {
        Node coordinator = cluster.primary("shard1");
        try (ClientSession session = cluster.client().startSession()) {
            CompletableFuture<Void> commit;
            coordinator.failPoint("hangBeforeWritingDecision", true);
            try {
                session.startTransaction();
                touch(cluster.client(), session, "archive", 4);
                touch(cluster.client(), session, "shop", 4);
                commit = inBackground(session::commitTransaction);
                until(
                        "the transaction to be prepared",
                        20,
                        () -> !cluster.primary("shard2")
                                .admin(doc("serverStatus", 1))
                                .get("transactions", Document.class)
                                .getLong("currentPrepared")
                                .equals(0L));
                writeTo(4);

                JsonObject finding = awaitBlock("prepared_transaction", "Do not kill it");
                assertThat(finding.getString("severity")).isEqualTo("critical");
                assertThat(onRouter(Mongosh.commandIn(finding.getString("remedy")), finding.getString("confirm")))
                        .contains("twoPhaseCommitCoordinator");
            } finally {
                coordinator.failPoint("hangBeforeWritingDecision", false);
            }
            commit.join();
        }
    }
}
