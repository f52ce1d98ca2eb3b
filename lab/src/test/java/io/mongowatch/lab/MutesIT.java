package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Monitoring;
import io.mongowatch.lab.cluster.Scratch;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What a pager hears of a muted finding, through real Prometheus and Alertmanager, and by direct push. */
@Tag("long")
class MutesIT {
    /** Alertmanager looks at each group three times in this time. */
    private static final int FLUSHES_MILLIS = 10_000;

    private final Cluster cluster = Layout.replicaSet().start();
    private final WebhookReceiver relayed = new WebhookReceiver();
    private final WebhookReceiver pushed = new WebhookReceiver();
    private final Monitoring viaRules = new Monitoring(relayed.url());
    private final Monitoring direct = new Monitoring(pushed.url());
    private final Path settings = Scratch.file("settings.yml", "{}");
    private final MongoCollection<Document> chats = Fixtures.collection(cluster, "shop", "chats");

    @AfterEach
    void stop() {
        direct.close();
        viaRules.close();
        pushed.close();
        relayed.close();
        cluster.close();
    }

    @Test
    void aMuteResolvesNothingAndADocumentThatFillsBehindItPagesAgain() throws Exception {
        try (AgentProcess agent = watching("--state.dir=" + Scratch.directory())) {
            chats.insertOne(doc("_id", 1, "log", List.of("x".repeat(11_950_000))));
            try (AutoCloseable growth = pushing(1000)) {
                awaitPages("firing");
                offeredMute(agent);
                agent.process().signal("HUP");
                awaitQuiet(agent, 1);
                agent.process().stop();
                agent.process().startAgain();
                agent.awaitReady();
                agent.awaitSight();
                awaitQuiet(agent, 1);
                assertThat(List.of(relayed.statuses(), pushed.statuses())).containsOnly(List.of("firing"));
            }
            try (AutoCloseable filling = pushing(500_000)) {
                awaitPages("firing", "firing");
                for (WebhookReceiver pager : List.of(relayed, pushed)) {
                    assertThat(text(pager.pages.get(1), "summary")).contains("Its mute no longer holds");
                }
                until(
                        "refused writes",
                        60,
                        () -> agent.findings().get(0).getJsonObject("evidence").containsKey("refused_writes"));
                offeredMute(agent);
                agent.process().signal("HUP");
                awaitQuiet(agent, 2);
                assertThat(List.of(relayed.statuses(), pushed.statuses())).containsOnly(List.of("firing", "firing"));
            }
            chats.deleteOne(doc("_id", 1));
            awaitPages("firing", "firing", "resolved", "resolved");
            for (WebhookReceiver pager : List.of(relayed, pushed)) {
                assertThat(pager.pages.subList(2, 4))
                        .allSatisfy(page -> assertThat(text(page, "outcome")).matches("It (cleared|ended) after .*"));
                assertThat(pager.tickets).isEmpty();
            }
        }
    }

    @Test
    void anAgentWithoutStateThatStartsWithTheMuteKeepsThePageOpenAndRaisesNoOther() throws Exception {
        try (AgentProcess agent = watching()) {
            chats.insertOne(doc("_id", 1, "blob", new byte[16_000_000]));
            awaitPages("firing");
            agent.process().stop();
            Fixtures.collection(cluster, "shop", "files").insertOne(doc("_id", 1, "blob", new byte[16_000_000]));
            Scratch.write(settings, "mute: {kind: large_document, until: worse}");
            agent.process().startAgain();
            agent.awaitReady();
            until(
                    "both findings",
                    90,
                    () -> agent.status().getJsonArray("muted").size() == 2);
            until(
                    "the detector to settle",
                    90,
                    () -> agent.metric("mongowatch_detector_settled", "large_document") == 1);
            awaitQuiet(agent, 1);
            assertThat(List.of(relayed.statuses(), pushed.statuses())).containsOnly(List.of("firing"));

            chats.deleteOne(doc("_id", 1));
            awaitPages("firing", "resolved");
            for (WebhookReceiver pager : List.of(relayed, pushed)) {
                assertThat(text(pager.pages.get(1), "outcome")).matches("It (cleared|ended) after .*");
            }
        }
    }

    private AgentProcess watching(String... more) {
        AgentProcess agent = AgentProcess.watching(
                cluster,
                Stream.concat(
                                Stream.of(
                                        "--cluster.name=prod",
                                        "--config.file=" + settings,
                                        "--alertmanager.url=" + direct.alertmanagerUrl()),
                                Stream.of(more))
                        .toArray(String[]::new));
        viaRules.scraping(List.of(agent));
        return agent;
    }

    private AutoCloseable pushing(int bytes) {
        return Fixtures.repeating(
                500, turn -> chats.updateOne(doc("_id", 1), doc("$push", doc("log", "y".repeat(bytes)))));
    }

    /** Puts the lines that the agent offers in place of any earlier mute. */
    private void offeredMute(AgentProcess agent) {
        Scratch.write(
                settings, agent.findings().get(0).getJsonObject("settings").getString("mute"));
    }

    private void awaitPages(String... statuses) {
        try {
            until(
                    "the pages",
                    90,
                    () -> relayed.pages.size() >= statuses.length && pushed.pages.size() >= statuses.length);
        } finally {
            assertThat(List.of(relayed.statuses(), pushed.statuses()))
                    .as(relayed.pages + "\n" + pushed.pages)
                    .containsOnly(List.of(statuses));
        }
    }

    /** Waits until both Alertmanagers hold this many pages as inhibited, and have had time to send anything else. */
    private void awaitQuiet(AgentProcess agent, int alerts) {
        until("the mute", 20, () -> agent.findings().isEmpty());
        until("the inhibitions", 30, () -> inhibited(viaRules) == alerts && inhibited(direct) == alerts);
        pause(FLUSHES_MILLIS);
    }

    private static int inhibited(Monitoring monitoring) {
        return new JsonArray(Http.get(monitoring.alertmanagerUrl() + "/api/v2/alerts?active=false")).size();
    }

    private static String text(JsonObject page, String name) {
        return page.getJsonObject("annotations").getString(name);
    }
}
