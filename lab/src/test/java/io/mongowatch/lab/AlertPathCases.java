package io.mongowatch.lab;

import static io.mongowatch.lab.SharedCluster.keptTo;
import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.Monitoring;
import io.mongowatch.lab.cluster.Programs;
import io.mongowatch.lab.cluster.Scratch;
import io.vertx.core.json.JsonObject;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.bson.Document;
import org.junit.jupiter.api.Test;

/** From a fault to a page and its resolution, through real Prometheus and Alertmanager, and by direct push. */
abstract class AlertPathCases {
    private static final String CANARY = "c4nary";

    private final SharedCluster shared;
    private final Cluster cluster;

    AlertPathCases(SharedCluster shared) {
        this.shared = shared;
        cluster = shared.cluster();
    }

    @Test
    void oneIncidentIsOnePageAcrossAgentsAndRestartsAndLeaksNothing() throws Exception {
        Path state = Scratch.directory();
        Path redactedState = Scratch.directory();
        String routing = keptTo("shop", "overrides: {namespace: shop, labels: {team: payments}}");
        try (WebhookReceiver relayed = new WebhookReceiver();
                WebhookReceiver pushed = new WebhookReceiver();
                Monitoring viaRules = new Monitoring(relayed.url());
                Monitoring direct = new Monitoring(pushed.url());
                Monitoring teams = new Monitoring(pushed.url(), "alertmanager-teams.yml");
                AgentProcess agent = shared.watch(
                        routing,
                        "--cluster.name=prod",
                        "--state.dir=" + state,
                        "--log.level=debug",
                        "--grafana.url=http://grafana.example",
                        "--alertmanager.url=" + direct.alertmanagerUrl(),
                        "--alertmanager.url=" + teams.alertmanagerUrl(),
                        "--alertmanager.url=http://127.0.0.1:" + Scratch.port());
                AgentProcess redacting = shared.watch(
                        routing,
                        "--cluster.name=prod",
                        "--redact",
                        "--state.dir=" + redactedState,
                        "--alertmanager.url=" + pushed.url(),
                        "--grafana.url=http://grafana.example",
                        "--alertmanager.url=" + direct.alertmanagerUrl())) {
            viaRules.scraping(List.of(agent, redacting));
            MongoCollection<Document> reviews = Fixtures.collection(cluster, "shop", "re\"views");
            // Past half the limit, a forecast is critical without first lasting ten minutes.
            try (AutoCloseable fault = Fixtures.growing(reviews, CANARY + "-key", "replies", CANARY, 8_500_000)) {
                JsonObject finding = Fixtures.awaitFinding(agent, "document_growth");
                assertThat(finding.getJsonObject("evidence").getString("field")).isEqualTo("replies." + CANARY);
                assertThat(finding.getJsonObject("evidence")
                                .getJsonObject("document_key")
                                .getString("_id"))
                        .isEqualTo(CANARY + "-key");
                assertThat(Fixtures.awaitFinding(redacting, "document_growth").getString("id"))
                        .isEqualTo(finding.getString("id"));
                until("both pages", 30, () -> !relayed.pages.isEmpty() && !pushed.pages.isEmpty());
                for (JsonObject page : List.of(relayed.pages.get(0), pushed.pages.get(0))) {
                    assertThat(page.getJsonObject("labels").getMap())
                            .isEqualTo(Map.of(
                                    "alertname",
                                    "MongoDocumentGrowth",
                                    "cluster",
                                    "prod",
                                    "kind",
                                    "document_growth",
                                    "severity",
                                    "critical",
                                    "database",
                                    "shop",
                                    "collection",
                                    "re\"views",
                                    "team",
                                    "payments",
                                    "shard",
                                    finding.getString("shard")));
                    JsonObject text = page.getJsonObject("annotations");
                    assertThat(text.getString("summary"))
                            .startsWith("prod: A document of ")
                            .contains("shop.re\"views reaches 16 MiB in about", "replies");
                    assertThat(text.getString("deadline")).matches("\\d{4}-.* UTC");
                    assertThat(text.getString("action"))
                            .contains("new elements")
                            .doesNotContain(". ");
                    assertThat(text.getString("description"))
                            .contains("is growing", text.getString("deadline"), text.getString("action"));
                    assertThat(text.getString("dashboard_url"))
                            .isEqualTo("http://grafana.example/d/mongowatch-overview"
                                    + "?var-cluster=prod&var-database=shop&var-collection=re%22views");
                    assertThat(Http.get(text.getString("runbook_url"))).contains("Mitigation");
                }
                followsTheLinkFromSlackAndPagerDuty(pushed);
                until(
                        "two agents to count once",
                        20,
                        () -> viaRules.query("count(mongowatch_finding{kind='document_growth'}) == 2")
                                        .size()
                                == 1);
                assertThat(viaRules.query(DashboardQueries.panel("Critical findings", 0) + " == 1"))
                        .hasSize(1);
                assertThat(viaRules.query("(" + DashboardQueries.panel("Writes by shard", 0) + ") > 2.5"))
                        .isEmpty();
                assertThat(agent.metric("mongowatch_alertmanager_up")).isEqualTo(2);
                assertThat(agent.metric("mongowatch_alertmanager_failures_total"))
                        .isPositive();
                assertThat(List.of(
                                agent.get("/metrics"),
                                redacting.get("/api/v1/findings"),
                                redacting.get("/api/v1/status"),
                                redacting.get("/api/v1/episodes"),
                                Files.readString(redactedState.resolve("history.db"), StandardCharsets.ISO_8859_1)))
                        .noneMatch(text -> text.contains(CANARY));

                redacting.process().stop();
                agent.close();
                Fixtures.insert(Fixtures.collection(cluster, "shop", "meanwhile"), 700);
                until(
                        "Prometheus to lose both agents",
                        20,
                        () -> viaRules.query("mongowatch_finding").isEmpty());
                Instant restarted = Instant.now();
                agent.process().startAgain();
                agent.awaitReady();
                assertThat(Fixtures.awaitFinding(agent, "document_growth").getMap())
                        .containsEntry("id", finding.getString("id"))
                        .containsEntry("started_at", finding.getString("started_at"));
                Fixtures.awaitInserts(agent, "meanwhile", 700);
                // While it warms up, an agent cannot tell when a fault has ended.
                until(
                        "the growth to be seen after the warm-up",
                        90,
                        () -> Fixtures.awaitFinding(agent, "document_growth")
                                .getInstant("last_seen_at")
                                .isAfter(restarted.plusSeconds(35)));
            }
            reviews.updateMany(doc(), doc("$unset", doc("replies", 1)));
            until(
                    "both resolutions",
                    120,
                    () -> relayed.statuses().contains("resolved")
                            && pushed.statuses().contains("resolved"));
            assertThat(List.of(relayed.statuses(), pushed.statuses())).containsOnly(List.of("firing", "resolved"));
            assertThat(List.of(relayed.pages.get(1), pushed.pages.get(1)))
                    .allSatisfy(
                            page -> assertThat(page.getJsonObject("annotations").getString("outcome"))
                                    .startsWith("It cleared after"));
            until(
                    "the resolution in Slack and PagerDuty",
                    20,
                    () -> pushed.slack.size() == 2 && pushed.pagerDuty.size() == 2);
            assertThat(pushed.slack.get(1).encode())
                    .contains("ENDED: Document growing", "It cleared after")
                    .doesNotContain("Deadline");
            assertThat(pushed.pagerDuty.get(1).getString("event_action")).isEqualTo("resolve");
            assertThat(agent.process().output())
                    .contains("opened: critical document_growth", "resolved: document_growth");
            assertThat(List.of(
                            agent.process().output(),
                            redacting.process().output(),
                            relayed.pages + "" + relayed.tickets,
                            pushed.pages + "" + pushed.tickets + pushed.pushes + pushed.slack + pushed.pagerDuty))
                    .noneMatch(text -> text.contains(CANARY));
            assertThat(Files.getPosixFilePermissions(state.resolve("history.db")))
                    .isEqualTo(PosixFilePermissions.fromString("rw-------"));
        }
    }

    private static void followsTheLinkFromSlackAndPagerDuty(WebhookReceiver receiver) {
        until("Slack and PagerDuty", 20, () -> !receiver.slack.isEmpty() && !receiver.pagerDuty.isEmpty());
        JsonObject message = Http.objects(receiver.slack.get(0), "attachments").get(0);
        JsonObject event = receiver.pagerDuty.get(0);
        assertThat(List.of(receiver.slack.get(0).getString("channel"), event.getString("routing_key")))
                .containsExactly("#payments", "PAYMENTS_ROUTING_KEY");
        assertThat(message.getString("title"))
                .startsWith("CRITICAL: Document growing toward 16 MiB in prod, shop.re\"views");
        assertThat(List.of(
                        message.getString("text"),
                        event.getJsonObject("payload").getString("summary")))
                .allSatisfy(text -> assertThat(text).contains("is growing", "Deadline: ", "First: ", "new elements"));
        assertThat(event.getString("client_url")).isEqualTo(message.getString("title_link"));
        try (Browser browser = new Browser()) {
            browser.open(message.getString("title_link"));
            browser.awaitText("detail", "Alerting: it is critical");
        }
    }

    @Test
    void theShippedRulesPassTheirTests() {
        assertThat(ChildProcess.run(
                        Programs.monitoring("promtool"),
                        "test",
                        "rules",
                        "alerts/tests/findings.yml",
                        "alerts/tests/health.yml"))
                .contains("SUCCESS");
        assertThat(ChildProcess.run(
                        Programs.monitoring("amtool"),
                        "check-config",
                        "alerts/alertmanager.yml",
                        "alerts/alertmanager-teams.yml"))
                .contains("SUCCESS");
    }

    @Test
    void slackShowsAnApplicationsNameAsTextAndASecondIncidentIsANotificationOfItsOwn() {
        try (WebhookReceiver receiver = new WebhookReceiver();
                Monitoring teams = new Monitoring(receiver.url(), "alertmanager-teams.yml")) {
            ChildProcess.run(
                    Programs.monitoring("amtool"),
                    "--alertmanager.url=" + teams.alertmanagerUrl(),
                    "alert",
                    "add",
                    "MongoHotShard",
                    "cluster=prod",
                    "collection=a",
                    "severity=warning",
                    "--annotation=summary=first",
                    "--annotation=application=<!channel>&");
            ChildProcess.run(
                    Programs.monitoring("amtool"),
                    "--alertmanager.url=" + teams.alertmanagerUrl(),
                    "alert",
                    "add",
                    "MongoHotShard",
                    "cluster=prod",
                    "collection=b",
                    "severity=warning",
                    "--annotation=summary=second");
            until("two messages", 20, () -> receiver.slack.size() == 2);
            assertThat(receiver.slack)
                    .allMatch(message -> message.getString("channel").equals("#databases"))
                    .extracting(message ->
                            Http.objects(message, "attachments").get(0).getString("text"))
                    .containsExactlyInAnyOrder("first\nApplication: &lt;!channel&gt;&amp;\n", "second\n");
        }
    }
}
