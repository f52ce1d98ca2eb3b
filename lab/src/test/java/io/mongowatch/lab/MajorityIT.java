package io.mongowatch.lab;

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
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Majority writes that hang, and the advice for them followed to the letter. */
@Tag("long")
class MajorityIT {
    private static AutoCloseable majorityWrites(Cluster cluster, AtomicInteger done) {
        MongoCollection<Document> orders =
                Fixtures.collection(cluster, "shop", "orders").withWriteConcern(WriteConcern.MAJORITY);
        return Fixtures.repeating(200, turn -> {
            orders.insertOne(doc());
            done.incrementAndGet();
        });
    }

    private static JsonObject awaitPage(AgentProcess agent, String words) {
        Predicate<JsonObject> page = finding -> finding.getString("kind").equals("replication_lag")
                && finding.getString("severity").equals("critical")
                && finding.getBoolean("alerting")
                && finding.getString("summary").contains(words);
        double took = until(words, 60, () -> agent.findings().stream().anyMatch(page));
        JsonObject finding = agent.findings().stream().filter(page).findFirst().orElseThrow();
        System.out.printf("paged in %.0f s: %s%n", took, finding.getString("summary"));
        until("the metric to say so", 30, () -> agent.metric("mongowatch_write_majority", "shard1") == 0);
        return finding;
    }

    private static void awaitWrites(AtomicInteger done, int more) {
        int before = done.get();
        until("majority writes to finish", 60, () -> done.get() >= before + more);
    }

    private static String runbook(String function, Node member) {
        return Runbooks.script(function, "", "member = '" + member.address() + "'; priority = 0.5");
    }

    @Test
    void twoLockedSecondariesPageAndOneDoesNot() throws Exception {
        AtomicInteger done = new AtomicInteger();
        try (Cluster cluster = Layout.replicaSet()
                        .member(doc("priority", 0))
                        .member(doc("priority", 0))
                        .auth()
                        .start();
                AgentProcess agent = new AgentProcess(Logins.leastPrivilege(cluster)).awaitSight();
                AutoCloseable writes = majorityWrites(cluster, done)) {
            List<Node> members = cluster.members("shard1");
            members.get(2).admin(doc("fsync", 1, "lock", true));
            until(
                    "one member to lag",
                    40,
                    () -> agent.metric(
                                    "mongowatch_replication_lag_seconds",
                                    members.get(2).address())
                            > 15);
            assertThat(agent.metric("mongowatch_write_majority", "shard1")).isOne();
            assertThat(agent.findings()).noneMatch(finding -> finding.getBoolean("alerting"));

            members.get(1).admin(doc("fsync", 1, "lock", true));
            JsonObject page = awaitPage(agent, "Majority writes hang");
            assertThat(page.getString("summary"))
                    .contains(
                            members.get(1).address() + " is locked by fsyncLock",
                            members.get(2).address() + " is locked by fsyncLock");

            String remedy = Mongosh.commandIn(page.getString("remedy"));
            assertThat(MemberShell.run(members.get(2), remedy, page.getString("confirm")))
                    .contains("Nothing was done", "SECONDARY");
            assertThat(MemberShell.run(members.get(1), remedy, runbook("unlock", members.get(1))))
                    .contains("lockCount", "Nothing was done");
            awaitWrites(done, 5);
            until("the metric to recover", 20, () -> agent.metric("mongowatch_write_majority", "shard1") == 1);
        }
    }

    @Test
    void aFrozenSecondaryBesideAnArbiterPagesAndTheRunbookTakesItsVoteAndGivesItBack() throws Exception {
        AtomicInteger done = new AtomicInteger();
        try (Cluster cluster = Layout.replicaSet()
                .member(doc("priority", 0.5))
                .member(doc("arbiterOnly", true))
                .start()) {
            Node primary = cluster.members("shard1").get(0);
            Node secondary = cluster.members("shard1").get(1);
            until("the first member to lead", 60, primary::isPrimary);
            try (AgentProcess agent = AgentProcess.watching(cluster);
                    AutoCloseable writes = majorityWrites(cluster, done)) {
                assertThat(MemberShell.run(primary, runbook("takeVote", secondary)))
                        .contains("no write is waiting");
                secondary.process().signal("STOP");
                awaitPage(agent, "frozen or cut off");

                assertThat(MemberShell.run(
                                primary,
                                runbook("takeVote", secondary),
                                runbook("takeVote", secondary),
                                runbook("giveVote", secondary)))
                        .containsSubsequence("Its priority was 0.5", "no voting", "has not caught up");
                awaitWrites(done, 5);
                secondary.process().signal("CONT");
                until(
                        "the vote to be given back",
                        60,
                        () -> MemberShell.run(primary, runbook("giveVote", secondary))
                                .contains("votes again"));
                assertThat(primary.admin(doc("replSetGetStatus", 1)).getInteger("writeMajorityCount"))
                        .isEqualTo(2);
                awaitWrites(done, 5);
            }
        }
    }

    @Test
    void aDelayedVoterBesideADeadSecondaryPagesOnlyOnceClientsWait() throws Exception {
        try (Cluster cluster = Layout.replicaSet()
                        .member(doc("priority", 0))
                        .member(doc("priority", 0, "hidden", true, "secondaryDelaySecs", 3600))
                        .start();
                AgentProcess agent = AgentProcess.watching(cluster)) {
            List<Node> members = cluster.members("shard1");
            MongoCollection<Document> orders = Fixtures.collection(cluster, "shop", "orders");
            orders.insertOne(doc());
            members.get(1).process().close();
            orders.withWriteConcern(WriteConcern.W1).insertOne(doc());
            assertThat(Fixtures.awaitFinding(agent, "replication_lag").getString("summary"))
                    .contains("would hang");

            WriteConcern impatient = WriteConcern.MAJORITY.withWTimeout(200, TimeUnit.MILLISECONDS);
            try (AutoCloseable writes = Fixtures.repeating(
                    2000, turn -> orders.withWriteConcern(impatient).insertOne(doc()))) {
                assertThat(awaitPage(agent, "is delayed").getString("summary"))
                        .contains(members.get(1).address() + " is down");
                assertThat(MemberShell.run(
                                members.get(0),
                                runbook("takeVote", members.get(1)),
                                runbook("takeVote", members.get(2))))
                        .containsSubsequence("would still hang", "would still hang");
            }
        }
    }

    @Test
    void aBriefStopDoesNotPageButSecondariesThatStayStoppedOrFreezeDo() throws Exception {
        AtomicInteger done = new AtomicInteger();
        try (Cluster cluster = Layout.replicaSet()
                        .member(doc("priority", 0))
                        .member(doc("priority", 0))
                        .start();
                AgentProcess agent = AgentProcess.watching(cluster);
                AutoCloseable writes = majorityWrites(cluster, done)) {
            List<Node> secondaries = cluster.members("shard1").subList(1, 3);
            secondaries.forEach(member -> member.failPoint("stopReplProducer", true));
            long resume = System.nanoTime() + TimeUnit.SECONDS.toNanos(8);
            until("a brief stop", 20, () -> System.nanoTime() > resume);
            secondaries.forEach(member -> member.failPoint("stopReplProducer", false));
            awaitWrites(done, 30);
            assertThat(agent.episodes("replication_lag")).isEmpty();

            secondaries.forEach(member -> member.failPoint("stopReplProducer", true));
            awaitPage(agent, "has stopped replicating");
            secondaries.forEach(member -> member.process().signal("STOP"));
            awaitPage(agent, "has no primary, so it takes no writes; frozen or cut off");
            secondaries.forEach(member -> {
                member.process().signal("CONT");
                member.failPoint("stopReplProducer", false);
            });
        }
    }
}
