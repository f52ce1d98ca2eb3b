package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.FakedClock;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Monitoring;
import io.mongowatch.lab.cluster.Node;
import io.mongowatch.lab.cluster.Scratch;
import io.mongowatch.lab.incident.ScenarioContext;
import io.vertx.core.json.JsonObject;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.bson.Document;
import org.commonmark.ext.gfm.tables.TablesExtension;
import org.commonmark.parser.Parser;
import org.commonmark.renderer.html.HtmlRenderer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.openqa.selenium.By;
import org.openqa.selenium.WebElement;

/**
 * The page and the audit over a week, in real Chromium. Its first two days are {@link StoredDays}. The rest is lived by
 * a server and an agent whose clocks were set back, and later versions than 7.0 do not start on such a clock.
 */
@Tag("long")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class PageWeekIT {
    private static final int HOUR = 3600;
    private static final String HOSTILE = "<img src=x>|*_[a](b)";
    private static final FakedClock CLOCK = new FakedClock();
    private static final Path SETTINGS = Scratch.file("settings.yml", "{}");

    private static Cluster cluster;
    private static MongoDatabase shop;
    private static WebhookReceiver pager;
    private static Monitoring alertmanager;
    private static AgentProcess agent;
    private static Browser browser;
    private static AutoCloseable growth;

    @BeforeAll
    static void liveAWeek() {
        Path state = Scratch.directory();
        StoredDays.write(state, Instant.now().minus(Duration.ofDays(6)), HOSTILE);
        CLOCK.setAhead(-96 * HOUR);
        cluster = Layout.replicaSet()
                .version("7.0")
                .environment(CLOCK.environment())
                .start();
        shop = cluster.client().getDatabase("shop");
        plantCollections();
        watchTwoDropsAndAnOutage(state);
        setClock(-50 * HOUR);
        shop.getCollection("copies").updateMany(doc(), doc("$set", doc("title", "new")));
        setClock(0);
        shop.runCommand(doc("create", "readings", "timeseries", doc("timeField", "at", "metaField", "sensor")));
        ScenarioContext.fill(shop.getCollection("readings"), 0, 500, i -> doc("at", Instant.now(), "sensor", i % 10));

        browser = new Browser();
        pager = new WebhookReceiver();
        alertmanager = new Monitoring(pager.url());
        growth = Fixtures.growing(shop.getCollection("chats"), 1, "log", "k", 8_500_000);
        agent = AgentProcess.watching(
                cluster,
                "--cluster.name=prod",
                "--state.dir=" + state,
                "--config.file=" + SETTINGS,
                "--alertmanager.url=" + alertmanager.alertmanagerUrl());
    }

    private static void plantCollections() {
        ScenarioContext.fill(shop.getCollection("copies"), 0, 60_000, i -> doc("_id", i, "title", "old"));
        shop.getCollection("copies").createIndex(doc("owner", 1));
        shop.createView("titles", "copies", List.of(doc("$project", doc("title", 1))));

        Stream.of("carts", "coupons").forEach(shop::createCollection);
        for (int i = 0; i < 55; i++) {
            Fixtures.insert(Fixtures.collection(cluster, "tenants", HOSTILE + i), 3);
        }
    }

    private static void watchTwoDropsAndAnOutage(Path state) {
        Path noLookBack = Scratch.file("settings.yml", "stream: {look_back: 0}");
        try (AgentProcess earlier = new AgentProcess(
                        CLOCK.environment(),
                        "--mongodb.uri=" + cluster.uri(),
                        "--state.dir=" + state,
                        "--config.file=" + noLookBack)
                .awaitSight()) {
            Stream.of("carts", "coupons")
                    .forEach(name -> shop.getCollection(name).drop());
            until("both drops", 40, () -> events(earlier, "collection_dropped") == 2);
            Node server = cluster.primary("shard1");
            server.process().close();
            until("the outage", 60, () -> events(earlier, "outage") == 1);
            server.process().startAgain();
            until("its end", 60, () -> server.isPrimary() && earlier.status().getBoolean("up"));
            earlier.process().stop();
        }
    }

    private static long events(AgentProcess from, String kind) {
        return Http.objects(from.past(), "events").stream()
                .filter(event -> event.getString("kind").equals(kind))
                .count();
    }

    /** The oplog dates a time by the writes around it, so each move of the clock has one on either side. */
    private static void setClock(int aheadSeconds) {
        pause(1500);
        Fixtures.insert(shop.getCollection("ticks"), 1);
        CLOCK.setAhead(aheadSeconds);
        until("the server's clock", 30, () -> {
            Date there = cluster.admin(doc("hello", 1)).getDate("localTime");
            return Duration.between(Instant.now().plusSeconds(aheadSeconds), there.toInstant())
                            .abs()
                            .toSeconds()
                    < 60;
        });
        Fixtures.insert(shop.getCollection("ticks"), 1);
    }

    @AfterAll
    static void stop() throws Exception {
        for (AutoCloseable each : new AutoCloseable[] {growth, browser, agent, alertmanager, pager, cluster}) {
            if (each != null) {
                each.close();
            }
        }
    }

    @BeforeEach
    void useAPhone() {
        browser.resize(390, 700);
    }

    @AfterEach
    void nothingFailedOrBecameMarkup() {
        assertThat(browser.errors()).isEmpty();
        assertThat(browser.all("body img")).isEmpty();
    }

    private static void open(String hash) {
        browser.open(agent.url() + "/#" + hash);
    }

    @Test
    @Order(1)
    void theTimelineShowsEveryEventAndOutageAndWhatWasNotWatched() {
        open("timeline/7d");
        browser.awaitText("timeline", "It is looking back over the writes from");
        browser.awaitText("timeline", "documents of shop.copies", 120);
        assertThat(browser.text("timeline"))
                .contains("This agent has no record of the time before", "found by looking back")
                .containsSubsequence(
                        "This agent did not watch for",
                        "Outage. The database did not answer for",
                        "ended between",
                        "peak 90,000 (documents)")
                .contains("shop.carts", "shop.coupons");
        assertThat(browser.text("lanes"))
                .contains("Outages of the database", "Hatched", "Hollow")
                .containsSubsequence("shop.ledger", "↳", "shard1", "shop." + HOSTILE, "↳", "shard1");
        assertThat(browser.all(".mark"))
                .allSatisfy(bar -> assertThat(
                                List.of(bar.getRect().getWidth(), bar.getRect().getHeight()))
                        .allMatch(pixels -> pixels >= 44));
        browser.shoot("week", false);
    }

    @Test
    @Order(2)
    void anOldEffectLeadsToItsOwnCauseAndBackReturnsToTheSamePlace() {
        open("timeline/7d");
        browser.awaitText("timeline", "Lag of the first day.");
        WebElement card = browser.driver.findElement(By.partialLinkText("Lag of the first day."));
        browser.run("arguments[0].scrollIntoView({block: 'center'})", card);
        long place = browser.scrolled();
        assertThat(place).isPositive();
        card.click();
        browser.awaitText("causes-and-effects", "first run");
        browser.shoot("old-episode", true);
        browser.resize(390, 700);
        browser.press("#cause");
        browser.awaitText("head", "first run");
        browser.driver.navigate().back();
        browser.awaitText("head", "Lag of the first day.");
        browser.driver.navigate().back();
        browser.awaitText("timeline", "Lag of the first day.");
        assertThat(browser.scrolled()).isBetween(place - 5, place + 5);
    }

    @Test
    @Order(3)
    void theMarkdownIsTheFirstDraftOfAPostMortem() {
        open("timeline/7d");
        String markdown = browser.copy("copy-timeline");

        assertThat(markdown)
                .matches("(?s)# Timeline of prod, [-\\d :]+ to [-\\d :]+ UTC\n.*")
                .containsSubsequence(
                        "1 outage of the database",
                        "## Outages",
                        "The database did not answer for",
                        "## Incidents",
                        "first run",
                        "90,000 (documents)",
                        "#### Effect: ",
                        "Lag of the first day.",
                        "- Cause (likely): ",
                        "3 minutes (lag)",
                        "second run",
                        "- Ended: between",
                        "found afterwards, by looking back",
                        "## Sequence",
                        "shop.carts",
                        "## What was not watched");
        String html = HtmlRenderer.builder()
                .extensions(List.of(TablesExtension.create()))
                .build()
                .render(Parser.builder()
                        .extensions(List.of(TablesExtension.create()))
                        .build()
                        .parse(markdown));
        String text = HOSTILE.replace("<", "&lt;").replace(">", "&gt;");
        assertThat(html)
                .contains(
                        "<li>Application: " + text + "</li>",
                        "shop." + text + " began.</td>",
                        "began, as a likely effect of")
                .doesNotContain("<img", "<em>", "href=\"b\"");
    }

    @Test
    @Order(4)
    void theCollectionsKeepTheirPlaceAndSayWhatEachFigureIs() {
        open("collections");
        browser.awaitText("pages", "1 to 50 of");
        browser.press("#next");
        browser.awaitText("pages", "51 to ");
        assertThat(browser.scrolled()).isZero();
        browser.driver.findElement(By.id("search")).sendKeys("shop.");
        browser.awaitText("pages", "4 collections");
        browser.driver.navigate().refresh();
        browser.awaitText("pages", "4 collections");
        browser.awaitText("collections", " buckets");
        assertThat(browser.text("collections")).contains("≈ 500", "measurements, in ");
        assertThat(browser.all("td[data-label=Reads]")).hasSize(4);
        browser.shoot("shop", false);

        open("collection/shop.titles");
        browser.awaitText("collection", "This is a view.");
        open("collection/shop.copies");
        browser.awaitText("indexes", "too early to tell");
        browser.shoot("copies", true);
    }

    @Test
    @Order(5)
    void theAuditOpensWithWhatWillBreakAndFoldsWhatIsHealthy() {
        ChildProcess check = AgentProcess.command(
                Map.of("MONGODB_URI", cluster.uri()), "check", "--for=40s", "--since=3d", "--format=html");
        assertThat(check.exitCode()).as(check.output()).isEqualTo(2);
        String html = check.output().substring(check.output().indexOf("<!doctype"));
        browser.open(Scratch.file("audit.html", html).toUri().toString());
        browser.shoot("week-audit", false);
        assertThat(browser.all("li").get(0).getText()).contains("shop.chats reaches 16 MiB in about");
        assertThat(browser.all("body").get(0).getText())
                .startsWith("Audit of the MongoDB cluster that holds shop and tenants")
                .containsSubsequence(
                        "What to do, in order",
                        "Time to the limit",
                        "The past",
                        "documents of shop.copies",
                        "collections in which nothing was found")
                .doesNotContain("seconds_to_limit", "document_growth", "tenants." + HOSTILE + "7\t");
        assertThat(browser.all("tbody tr").stream().filter(WebElement::isDisplayed))
                .hasSizeLessThan(6);
    }

    @Test
    @Order(6)
    void aNotificationLeadsToItsFindingWhoseMuteCanBeRenewedOnceOutgrown() throws Exception {
        until("the page", 60, () -> !pager.pages.isEmpty());
        JsonObject page = pager.pages.get(0);
        browser.open(page.getJsonObject("annotations").getString("finding_url"));
        browser.awaitText("head", "shop.chats reaches 16 MiB");
        browser.awaitText("told", "Alerting: it is critical");
        browser.awaitText("runbook", "Mitigation");
        browser.shoot("notified", false);
        browser.resize(390, 700);

        browser.press("#quieten summary");
        String mute = browser.copy("copy-mute");
        reload(mute.replace("until", "untill"));
        browser.awaitText("reload", "The earlier settings still hold.");
        assertThat(browser.scrolled()).isPositive();
        assertThat(browser.run("return document.getElementById('reload').getBoundingClientRect().top > 0"))
                .isEqualTo(true);
        browser.shoot("refused", true);
        reload(mute);
        browser.awaitText("told", "it is muted until it gets worse");
        assertThat(browser.all("#reload")).isEmpty();

        MongoCollection<Document> chats = shop.getCollection("chats");
        chats.updateOne(doc("_id", 1), doc("$set", doc("log.more", "x".repeat(5_500_000))));
        browser.awaitText("outgrown", "Its mute no longer holds");
        browser.press("#quieten summary");
        browser.awaitText("mute", "until: worse", 10);
        reload(browser.text("mute"));
        browser.awaitText("told", "it is muted until it gets worse");
    }

    private static void reload(String settings) throws Exception {
        Files.writeString(SETTINGS, settings);
        agent.process().signal("HUP");
    }
}
