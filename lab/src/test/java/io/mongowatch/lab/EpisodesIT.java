package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Await;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Node;
import io.mongowatch.lab.cluster.Scratch;
import io.mongowatch.lab.incident.ScenarioContext;
import io.mongowatch.model.DocumentId;
import io.vertx.core.json.JsonObject;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceLock;

/** Faults from onset to outcome, and what the history records beside them. One agent watches all of it. */
@Tag("long")
class EpisodesIT {
    private static final long HOUR = 3_600_000;
    private static final long DAY = 24 * HOUR;
    /** A reshard and a migration would wait for each other. */
    private static final String MOVING_DATA = "moving data";

    private static Cluster cluster;
    private static AgentProcess agent;

    @BeforeAll
    static void start() {
        cluster = Layout.sharded(2).start();
        agent = AgentProcess.watching(cluster, "--state.dir=" + Scratch.directory());
    }

    @AfterAll
    static void stop() {
        agent.close();
        cluster.close();
    }

    private static List<JsonObject> episodes(AgentProcess from, String namespace) {
        return Http.objects(from.past(), "episodes").stream()
                .filter(episode -> namespace.equals(episode.getString("namespace"))
                        && !episode.getString("kind").equals("history_store_growth"))
                .toList();
    }

    private static JsonObject await(String namespace, String words) {
        until(
                "an episode that says " + words,
                120,
                () -> episodes(agent, namespace).stream()
                        .anyMatch(episode -> episode.getString("summary").contains(words)));
        return episodes(agent, namespace).get(0);
    }

    private static AutoCloseable pushing(MongoCollection<Document> collection, int bytes) {
        return Fixtures.repeating(
                1000, turn -> collection.updateOne(doc("_id", 1), doc("$push", doc("log", "x".repeat(bytes)))));
    }

    private static MongoCollection<Document> holding(String name, int bytes) {
        MongoCollection<Document> collection = Fixtures.collection(cluster, "shop", name);
        collection.insertOne(doc("_id", 1, "log", Collections.nCopies(bytes / 1000, "x".repeat(990))));
        return collection;
    }

    @SideBySide
    @Test
    void aDocumentThatFillsStaysCriticalInOneEpisode() throws Exception {
        MongoCollection<Document> full = holding("full", 14_500_000);
        try (AutoCloseable writes = pushing(full, 50_000)) {
            JsonObject growing = await("shop.full", "reaches 16 MiB");
            await("shop.full", "has no room left");
            // Longer than it takes large_document to report a document that stands still.
            Await.pause(45_000);
            assertThat(episodes(agent, "shop.full"))
                    .singleElement()
                    .satisfies(episode -> assertThat(episode.getMap())
                            .containsEntry("episode_id", growing.getString("episode_id"))
                            .containsEntry("severity", "critical")
                            .containsEntry("alerting", true)
                            .doesNotContainKey("outcome"));
        }
        full.drop();
    }

    @SideBySide
    @Test
    void aPauseOfFiveMinutesDoesNotStretchTheForecast() throws Exception {
        MongoCollection<Document> paused = holding("paused", 2_000_000);
        try (AutoCloseable writes = pushing(paused, 1000)) {
            Await.pause(60_000);
        }
        Await.pause(300_000);
        try (AutoCloseable writes = pushing(paused, 1000)) {
            Await.pause(30_000);
            JsonObject evidence = episodes(agent, "shop.paused").get(0).getJsonObject("evidence");
            assertThat(evidence.getDouble("seconds_to_limit"))
                    .isCloseTo(
                            (DocumentId.LIMIT_BYTES - evidence.getDouble("size_bytes")) / 1000, withinPercentage(20));
            assertThat(evidence.getDouble("latest_seconds_to_limit"))
                    .isGreaterThan(evidence.getDouble("seconds_to_limit"));
        }
        paused.drop();
    }

    /**
     * Its two weeks are made up and handed over as saved state, since no test can wait for them. The document and the
     * restart are real.
     */
    @SideBySide
    @Test
    void aDocumentThatGrowsInOfficeHoursIsOneFindingForecastFromItsDays() throws Exception {
        holding("office", 6_000_000);
        long now = System.currentTimeMillis();
        List<JsonObject> sizes = new ArrayList<>();
        for (int daysAgo = 14; daysAgo >= 1; daysAgo--) {
            long morning = now - daysAgo * DAY;
            sizes.add(JsonObject.of("at", morning, "bytes", 6e6 - daysAgo * 300_000));
            sizes.add(JsonObject.of("at", morning + 8 * HOUR, "bytes", 6e6 - (daysAgo - 1) * 300_000));
        }
        Path state = Scratch.directory();
        JsonObject document = JsonObject.of(
                "namespace", "shop.office", "key", "{\"_id\": 1}", "shard", "", "field", "log", "sizes", sizes);
        Files.writeString(
                state.resolve("state.json"),
                JsonObject.of(
                                "version",
                                1,
                                "streams",
                                Map.of(),
                                "sweeps",
                                Map.of(),
                                "open",
                                List.of(),
                                "resolved",
                                List.of(),
                                "documents",
                                List.of(document))
                        .encode());
        Set<String> ids = new HashSet<>();
        for (int run = 0; run < 2; run++) {
            try (AgentProcess seeded =
                    AgentProcess.watching(cluster, "--cluster.name=office", "--state.dir=" + state)) {
                Await.pause(50_000);
                assertThat(episodes(seeded, "shop.office")).singleElement().satisfies(episode -> {
                    assertThat(episode.getMap())
                            .containsEntry("severity", "warning")
                            .containsEntry("alerting", true)
                            .doesNotContainKey("outcome");
                    assertThat(episode.getJsonObject("evidence").getDouble("seconds_to_limit"))
                            .isCloseTo((DocumentId.LIMIT_BYTES - 6e6) / 300_000 * 86_400, withinPercentage(5));
                    ids.add(episode.getString("episode_id"));
                });
            }
        }
        assertThat(ids).hasSize(1);
    }

    @SideBySide
    @ResourceLock(MOVING_DATA)
    @Test
    void anAbortedReshardAndItsRetryEachHaveTheirOutcome() {
        ScenarioContext.fill(Fixtures.hashed(cluster, "shop", "moved"), 0, 2000, i -> doc("user_id", i));
        Document reshard =
                doc("reshardCollection", "shop.moved", "key", doc("user_id", "hashed"), "numInitialChunks", 2);
        CompletableFuture<?> first = CompletableFuture.runAsync(() -> cluster.admin(reshard));
        await("shop.moved", "can still be aborted");
        await("shop.moved", "waits out the server's minimum duration");
        assertThat(Fixtures.awaitFinding(agent, "reshard")
                        .getJsonObject("evidence")
                        .getDouble("seconds_remaining", 0.0))
                .isLessThanOrEqualTo(300);
        cluster.admin(doc("abortReshardCollection", "shop.moved"));
        assertThatThrownBy(first::join).hasMessageContaining("bort");
        await("shop.moved", "was aborted");

        Node config = cluster.primary("config");
        config.admin(doc("setParameter", 1, "reshardingMinimumOperationDurationMillis", 0));
        if (!cluster.version().startsWith("6.")) {
            config.admin(doc("setParameter", 1, "reshardingDelayBeforeRemainingOperationTimeQueryMillis", 0));
        }
        cluster.admin(reshard);
        until(
                "both episodes to end",
                60,
                () -> episodes(agent, "shop.moved").stream()
                                .filter(episode -> episode.containsKey("outcome"))
                                .count()
                        == 2);
        assertThat(episodes(agent, "shop.moved"))
                .extracting(episode -> episode.getString("outcome"), episode -> episode.getString("summary"))
                .containsExactly(
                        tuple("committed", "The reshard of shop.moved committed; its key is now user_id (hashed)."),
                        tuple("aborted", "The reshard of shop.moved was aborted; the collection keeps its old key."));
    }

    private static void awaitEvent(String kind, Runnable meanwhile) {
        until("an event of kind " + kind, 90, () -> {
            meanwhile.run();
            return Http.objects(agent.past(), "events").stream()
                    .anyMatch(event -> event.getString("kind").equals(kind)
                            && "shop.changing".equals(event.getString("namespace")));
        });
    }

    @SideBySide
    @ResourceLock(MOVING_DATA)
    @Test
    void collectionsIndexesAndMigrationsAreEvents() {
        MongoCollection<Document> changing = Fixtures.collection(cluster, "shop", "changing");
        cluster.admin(doc("shardCollection", "shop.changing", "key", doc("_id", 1)));
        Runnable write = () -> changing.insertOne(doc());
        awaitEvent("collection_created", write);
        until("its statistics", 60, () -> agent.metric("mongowatch_collection_bytes", "changing") > 0);
        changing.createIndex(doc("mail", 1));
        awaitEvent("index_created", write);
        changing.dropIndex("mail_1");
        awaitEvent("index_dropped", write);

        cluster.admin(
                doc("moveChunk", "shop.changing", "find", doc("_id", 0), "to", Fixtures.awayShard(cluster, "shop")));
        awaitEvent("migration", write);
        changing.drop();
        awaitEvent("collection_dropped", () -> {});
        assertThat(agent.metric("mongowatch_disk_free_bytes", "shard2"))
                .isCloseTo((double) Scratch.directory().toFile().getUsableSpace(), withinPercentage(10));
    }
}
