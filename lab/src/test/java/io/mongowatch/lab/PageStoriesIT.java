package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Scratch;
import io.mongowatch.lab.incident.LoadScenarios;
import io.mongowatch.lab.incident.ScenarioContext;
import io.vertx.core.json.JsonObject;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;

/** Whole incidents, followed on the page in real Chromium. */
@Tag("long")
class PageStoriesIT {
    @Test
    void aDocumentGrowsToItsLimitIsMutedAndEndsAsAnEpisode() throws Exception {
        Path settings = Scratch.file("settings.yml", "{}");
        try (Browser browser = new Browser();
                Cluster cluster = Layout.replicaSet().start();
                AgentProcess agent = AgentProcess.watching(cluster, "--config.file=" + settings)) {
            MongoCollection<Document> chats = Fixtures.collection(cluster, "shop", "chats");
            chats.insertOne(doc("_id", 1, "log", List.of("x".repeat(9_000_000))));
            try (AutoCloseable pushes = Fixtures.repeating(
                    500, turn -> chats.updateOne(doc("_id", 1), doc("$push", doc("log", "y".repeat(70_000)))))) {
                browser.open(agent.url());
                browser.awaitText("verdict", "Critical: Document growing");
                browser.press("#verdict a");
                browser.awaitText("chart", "reaches 16 MiB at about");
                browser.awaitText("evidence", "Refused writes", 150);
                browser.shoot("full", true);
                browser.press("#quieten summary");
                Files.writeString(settings, browser.copy("copy-mute"));
                agent.process().signal("HUP");
                browser.awaitText("told", "it is muted until it gets worse (accepted document growth");
                assertThat(browser.text("head")).contains("MUTED").doesNotContain("CRITICAL");
            }
            chats.updateOne(doc("_id", 1), doc("$set", doc("log", List.of())));
            browser.awaitText("head", "It cleared after", 120);
            browser.awaitText("head", "it was critical and measured 1");
            assertThat(browser.text("detail")).doesNotContain("What to do", "at this pace", "Time to the limit");
            assertThat(browser.all("#chart canvas")).isNotEmpty();
            browser.shoot("episode", false);
            assertThat(browser.errors()).isEmpty();
        }
    }

    @Test
    void aHotShardAndAReshardAreFollowedAndAnOutageThenLeavesNoFigureLookingLive() throws Exception {
        Path settings = Scratch.file("settings.yml", "namespaces: {exclude: [logs]}");
        try (Browser browser = new Browser();
                Cluster cluster = Layout.sharded(2)
                        .mongod("--setParameter", "reshardingMinimumOperationDurationMillis=20000")
                        .start();
                AgentProcess agent = AgentProcess.watching(cluster, "--config.file=" + settings)) {
            cluster.admin(doc("enableSharding", "shop", "primaryShard", "shard1"));
            try (AutoCloseable growth =
                    Fixtures.growing(Fixtures.collection(cluster, "shop", "chats"), 1, "log", "k")) {
                followsAHotShardAndAReshardToItsCommit(browser, cluster, agent);
                namesTheShardThatIsDown(browser, cluster, agent);
                cluster.routers().get(0).process().close();
            }
            browser.awaitText("trust", "Cannot reach the database");
            assertThat(browser.all("#findings a.card:not(.stale), #view .figure:not(.stale)"))
                    .isEmpty();
            browser.awaitText("vitals", " old");
            browser.shoot("router-down", true);
        }
    }

    private static void followsAHotShardAndAReshardToItsCommit(Browser browser, Cluster cluster, AgentProcess agent) {
        try (ScenarioContext hot = ScenarioContext.play(cluster, new LoadScenarios.RisingKey())) {
            cluster.admin(doc("shardCollection", "shop.orders", "key", doc("_id", 1)));
            Fixtures.insert(Fixtures.collection(cluster, "shop", "orders"), 5000);
            CompletableFuture<?> reshard = CompletableFuture.runAsync(() ->
                    cluster.admin(doc("reshardCollection", "shop.orders", "key", doc("n", 1), "numInitialChunks", 2)));
            String reshardUrl = Fixtures.awaitFinding(agent, "reshard").getString("url");
            browser.open(reshardUrl);
            browser.awaitText("chart", "copied");
            browser.open(Fixtures.awaitFinding(agent, "hot_shard").getString("url"));
            browser.awaitText("chart", "Dashed: an even share");
            assertThat(browser.text("head")).contains(hot.database());
            browser.open(reshardUrl);
            browser.awaitText("head", "It was committed after", 400);
            reshard.join();
        }
        browser.open(agent.url() + "/#timeline/1h");
        browser.awaitText("timeline", "It was committed after");
        assertThat(browser.copy("copy-timeline")).contains("shop.orders began.", "It was committed after");
    }

    private static void namesTheShardThatIsDown(Browser browser, Cluster cluster, AgentProcess agent) {
        browser.open(agent.url());
        browser.awaitText("findings", "is growing");
        assertThat(browser.text("shards")).contains("≥ ", "The settings exclude logs.");
        cluster.primary("shard2").process().close();
        browser.awaitText("trust", "Cannot see shard2");
        browser.awaitText("verdict", "Critical");
        assertThat(browser.all("#shards tbody tr").get(0).getText())
                .contains("shard1", "/s", "MiB")
                .doesNotContain("Cannot be read");
        browser.shoot("shard-down", false);
    }

    @Test
    void aStandbyLinksToTheWatcherAndKeepsTheFinding() throws Exception {
        try (Browser browser = new Browser();
                Cluster cluster = Layout.replicaSet().start();
                AgentProcess idle = new AgentProcess(Map.of("MONGODB_URI", cluster.uri()), "--cluster.role=off")) {
            browser.open(idle.url());
            browser.awaitText("verdict", "No agent is watching");
            assertThat(browser.all("header.blind")).hasSize(1);
            try (AgentProcess watcher = AgentProcess.watching(cluster);
                    AutoCloseable growth =
                            Fixtures.growing(Fixtures.collection(cluster, "shop", "chats"), 1, "log", "k")) {
                String finding = "/#finding-"
                        + Fixtures.awaitFinding(watcher, "document_growth").getString("id");
                browser.open(idle.url() + finding);
                browser.awaitText("view", "Open this finding at the watcher");
                browser.shoot("standby", false);
                browser.press("#view .lead a");
                browser.awaitText("detail", "is growing");
                assertThat(browser.driver.getCurrentUrl()).isEqualTo(watcher.url() + finding);
            }
        }
    }

    @Test
    void thePageHoldsFiftyOfFiveThousandCollections() {
        try (Browser browser = new Browser();
                Cluster cluster = Layout.standalone().start()) {
            IntStream.range(0, 5000)
                    .parallel()
                    .forEach(i ->
                            cluster.client().getDatabase("tenants" + i % 10).createCollection("c" + i));
            try (AgentProcess agent = AgentProcess.watching(
                    cluster, "--config.file=" + Scratch.file("settings.yml", "budget: {queries_per_second: 4000}"))) {
                browser.open(agent.url() + "/#collections");
                browser.awaitText("pages", "1 to 50 of 5,000 collections");
                assertThat(browser.all("tbody tr")).hasSize(50);
                browser.press("#sort-namespace");
                browser.press("#next");
                browser.awaitText("pages", "51 to 100");
                browser.driver.findElement(By.id("search")).sendKeys("c4999");
                System.out.println("The search took "
                        + until(
                                "the search",
                                20,
                                10,
                                () -> browser.text("pages").equals("1 collection"))
                        + " s, with the pause after typing");
                assertThat(Http.objects(new JsonObject(agent.get("/api/v1/collections")), "collections"))
                        .hasSize(5000);
            }
        }
    }
}
