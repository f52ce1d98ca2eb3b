package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Await;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The history of a running agent, when its disk refuses writes, its process is killed or its file is damaged. */
@Tag("long")
class StoreTroubleIT {
    private static final int KILLS = 8;
    private static Cluster cluster;

    private final Path state = Scratch.directory();

    @BeforeAll
    static void start() {
        cluster = Layout.replicaSet().start();
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @AfterEach
    void dropData() {
        cluster.client().getDatabase("shop").drop();
    }

    private AgentProcess watching() {
        return AgentProcess.watching(cluster, "--state.dir=" + state);
    }

    private static String plantAndFind(AgentProcess agent) {
        Fixtures.collection(cluster, "shop", "large").insertOne(doc("blob", new byte[9_000_000]));
        return Fixtures.awaitFinding(agent, "large_document").getString("episode_id");
    }

    private static void awaitSaving(AgentProcess agent, boolean saving) {
        until("saving to be " + saving, 30, () -> agent.metric("mongowatch_state_saved") == (saving ? 1 : 0));
    }

    private static void assertOnlyEpisode(AgentProcess agent, String id) {
        assertThat(agent.episodes("large_document"))
                .extracting(episode -> episode.getString("episode_id"))
                .containsExactly(id);
        assertThat(agent.past().getBoolean("complete")).isTrue();
        assertThat(agent.status().getJsonArray("notes")).isEmpty();
    }

    @Test
    void whatIsFoundWhileNothingCanBeWrittenIsSavedOnceItCan() {
        String episode;
        try (AgentProcess agent = watching()) {
            agent.process().limitFileSize("0");
            episode = plantAndFind(agent);
            awaitSaving(agent, false);
            assertThat(agent.status().getJsonArray("notes").encode()).contains("history.db cannot be saved");
            assertThat(agent.episodes("large_document")).hasSize(1);

            agent.process().limitFileSize("unlimited");
            awaitSaving(agent, true);
        }
        try (AgentProcess again = watching()) {
            assertOnlyEpisode(again, episode);
        }
    }

    @Test
    void killsAtRandomMomentsUnderWritesLeaveOneEpisode() throws Exception {
        Random random = new Random(1);
        MongoCollection<Document> busy = Fixtures.collection(cluster, "shop", "busy");
        try (AgentProcess agent = watching();
                AutoCloseable writes = Fixtures.repeating(20, turn -> busy.insertOne(doc()))) {
            String episode = plantAndFind(agent);
            long found = System.currentTimeMillis();
            until(
                    "a save",
                    20,
                    () -> Files.getLastModifiedTime(state.resolve("history.db")).toMillis() > found + 1000);
            for (int kill = 0; kill < KILLS; kill++) {
                agent.close();
                agent.process().startAgain();
                Await.pause(random.nextInt(9000));
            }
            agent.awaitReady();
            assertOnlyEpisode(agent.awaitSight(), episode);
        }
    }

    @Test
    void aDamagedFileIsSetAsideAndTheAgentWatches() throws IOException {
        Files.writeString(state.resolve("history.db"), "not a database\n".repeat(1000));
        try (AgentProcess agent = watching()) {
            plantAndFind(agent);
            awaitSaving(agent, true);
            assertThat(agent.status().getJsonArray("notes").encode()).contains("is damaged", "history.db.set-aside-");
        }
    }
}
