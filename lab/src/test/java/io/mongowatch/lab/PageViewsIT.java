package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.history.LoadQuery;
import io.mongowatch.lab.cluster.Http;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.interactions.Actions;

/** How the page draws and redraws, in real Chromium over a {@link ScriptedAgent}. It needs no MongoDB. */
class PageViewsIT {
    private static final String MARKUP = "<img src=x>|*_[a](b)";

    private static Browser browser;

    private final ScriptedAgent agent = new ScriptedAgent();
    private final JsonObject growth = agent.findings.get(0);

    @BeforeAll
    static void startTheBrowser() {
        browser = new Browser();
    }

    @AfterAll
    static void stopTheBrowser() {
        browser.close();
    }

    @BeforeEach
    void useAPhoneAndForgetEarlierErrors() {
        browser.resize(390, 700);
        browser.errors();
    }

    @AfterEach
    void leave() {
        browser.open("about:blank");
        agent.close();
    }

    private void open(String hash) {
        browser.open(agent.url() + "/#" + hash);
    }

    private void openFinding(JsonObject finding) {
        open("finding-" + finding.getString("id"));
        browser.awaitText("detail", "Mitigation");
    }

    /** Makes the change, and waits for the refresh that brings it. */
    private void refreshWith(Runnable change) {
        String cluster = agent.status.getString("cluster") + "+";
        agent.change(() -> {
            change.run();
            agent.status.put("cluster", cluster);
        });
        browser.awaitText("vitals", cluster);
    }

    private JsonObject likeGrowth(String id) {
        return growth.copy().put("id", id).put("episode_id", id + "-1");
    }

    /** An episode that began at this hour on the day before the scripted present, and cleared ten minutes later. */
    private JsonObject pastEpisode(JsonObject finding, String hour, String summary) {
        JsonObject episode = finding.copy()
                .put("episode_id", finding.getString("id") + "-" + hour)
                .put("started_at", "2026-12-30T" + hour + ":00:00Z")
                .put("ended_at", "2026-12-30T" + hour + ":10:00Z")
                .put("resolved_at", "2026-12-30T" + hour + ":11:00Z")
                .put("outcome", "cleared")
                .put("outcome_text", "It cleared after 10 minutes.")
                .put("summary", summary);
        agent.change(() -> agent.pastEpisodes.add(episode));
        return episode;
    }

    private static Object focused() {
        return browser.run("return document.activeElement.id");
    }

    private static Object selected() {
        return browser.run("return String(getSelection())");
    }

    @Test
    void theLoadOpensAtAFindingsSpanAndIsDrilledIntoAndZoomed() {
        browser.resize(1100, 900);
        openFinding(growth);
        browser.press("#its-load");
        browser.awaitText("parts", "tickets");
        assertThat(browser.text("load")).contains("Dashed: 4 cores", "75%", "nothing was sampled");
        assertThat(agent.loadQueries.get(0).sinceMillis())
                .isLessThan(Instant.parse(growth.getString("started_at")).toEpochMilli());
        browser.shoot("load", true);

        // The middle of the chart lies in the lower area.
        browser.resize(1100, 900);
        new Actions(browser.driver)
                .click(browser.all("load-stack .u-over").get(0))
                .perform();
        browser.awaitText("parts", "<img src=x> & shape");
        browser.press("#parts a");
        browser.awaitText("parts", "<img src=x> & app");
        assertThat(browser.all("#load img")).isEmpty();

        new Actions(browser.driver)
                .clickAndHold(browser.all("load-stack .u-over").get(0))
                .moveByOffset(100, 0)
                .moveByOffset(100, 0)
                .release()
                .perform();
        until("the chosen span to be asked for", 10, () -> lastLoadQuery().untilMillis() < 1_798_700_060_000L);
        assertThat(lastLoadQuery().sinceMillis()).isBetween(1_798_700_025_000L, 1_798_700_035_000L);
        assertThat(lastLoadQuery().filters().values()).containsExactlyInAnyOrder("tickets", "<img src=x> & shape");
        assertThat(browser.errors()).isEmpty();
    }

    private LoadQuery lastLoadQuery() {
        return agent.loadQueries.get(agent.loadQueries.size() - 1);
    }

    @Test
    void aRefreshOfTheOverviewKeepsTheFocusTheSelectionAndWhatIsUnfolded() {
        agent.change(() -> IntStream.range(0, 3).forEach(i -> agent.findings.add(likeGrowth("alike" + i))));
        open("");
        browser.press("#findings summary");
        browser.awaitText("card-alike1", "is growing");
        browser.run("document.getElementById('card-alike0').focus()");
        browser.run("getSelection().selectAllChildren(document.querySelector('#shards .name'))");

        refreshWith(() -> {
            agent.findings.add(0, likeGrowth("above").put("severity", "critical"));
            agent.findings.add(2, likeGrowth("between"));
            // Both the focused card and the selected row have to move.
            Collections.swap(agent.findings, 5, 6);
            List<JsonObject> shards = Http.objects(agent.status, "shards");
            agent.status.put("shards", JsonArray.of(shards.get(1).put("writes_per_second", 777), shards.get(0)));
        });

        assertThat(browser.text("shards")).containsSubsequence("shard2", "777/s", "shard1");
        assertThat(browser.text("trust")).matches("Critical: Document growing .*\nAll 4 checks are running");
        assertThat(browser.text("findings")).startsWith("Findings\nCRITICAL").contains("4 more like it");
        assertThat(browser.all("#findings details[open] .card")).hasSize(4);
        assertThat(focused()).isEqualTo("card-alike0");
        assertThat(selected()).isEqualTo("shard1");
        assertThat(browser.errors()).isEmpty();
    }

    @Test
    void aRefreshOfAFindingKeepsTheScrollTheChartAndAWordSelectedBesideAFigure() {
        openFinding(growth);
        browser.press("#quieten summary");
        WebElement canvas = browser.all("#chart canvas").get(0);
        Object picture = browser.run("return arguments[0].toDataURL()", canvas);
        browser.run("document.getElementById('copy-command-0').focus()");
        browser.run("""
                const nodes = [...document.querySelector('.lead').childNodes];
                const text = nodes.find(node => node.data?.includes('field log'));
                const start = text.data.indexOf('field log');
                getSelection().setBaseAndExtent(text, start, text, start + 'field log'.length);
                """);
        long place = browser.scrolled();

        refreshWith(() -> {
            growth.put("summary", growth.getString("summary").replace("65 minutes", "2 hours"));
            JsonArray points = growth.getJsonObject("chart").getJsonArray("points");
            points.add(JsonArray.of(points.getJsonArray(points.size() - 1).getDouble(0) + 2, 5_000_000));
        });

        assertThat(browser.text("head")).contains("in about 2 hours; the field log");
        assertThat(selected()).isEqualTo("field log");
        assertThat(focused()).isEqualTo("copy-command-0");
        assertThat(browser.scrolled()).isPositive().isEqualTo(place);
        assertThat(browser.all("#quieten[open]")).hasSize(1);
        assertThat(browser.all("#chart canvas")).containsExactly(canvas);
        assertThat(browser.run("return arguments[0].toDataURL()", canvas)).isNotEqualTo(picture);
        assertThat(browser.errors()).isEmpty();
    }

    @Test
    void theListTurnsItsPagesAndARefreshKeepsAHalfTypedSearch() {
        JsonObject chats = agent.collections.get(0);
        agent.change(() -> IntStream.range(0, 59)
                .forEach(i -> agent.collections.add(chats.copy().put("namespace", "tenants.c" + i))));
        open("collections");
        browser.awaitText("pages", "1 to 50 of 60 collections");
        String countNodes = "return document.querySelector('tbody').childNodes.length";
        Object nodes = browser.run(countNodes);
        browser.press("#next");
        browser.awaitText("pages", "51 to 60 of 60 collections");
        assertThat(browser.scrolled()).isZero();
        browser.press("#sort-namespace");
        browser.awaitText("pages", "1 to 50 of 60 collections");
        assertThat(browser.run(countNodes))
                .as("rows that left leave nothing behind")
                .isEqualTo(nodes);
        assertThat(browser.all("#sort-namespace[aria-pressed=true], #previous:disabled"))
                .hasSize(2);

        WebElement search = browser.driver.findElement(By.id("search"));
        search.sendKeys("tents.c5");
        browser.run("arguments[0].setSelectionRange(3, 3)", search);
        refreshWith(() -> {});
        browser.driver.switchTo().activeElement().sendKeys("an");

        browser.awaitText("pages", "10 collections");
        assertThat(browser.driver.getCurrentUrl()).endsWith("#collections?search=tenants.c5&sort=namespace");
        assertThat(browser.errors()).isEmpty();
    }

    @Test
    void barsAndPhasesAreDrawnUnderThePolicyAndBackReturnsToTheSamePlace() {
        openFinding(agent.findings.get(1));
        assertThat(browser.text("chart")).contains("shard2: 100%", "Dashed: an even share");
        assertThat(browser.all("#chart .bar i").get(1).getRect().getWidth()).isGreaterThan(300);
        browser.shoot("hot_shard", false);
        openFinding(agent.findings.get(2));
        until(
                "the phase",
                10,
                () -> browser.all("[aria-current=step]").get(0).getText().equals("cloning"));
        browser.shoot("reshard", false);

        browser.resize(390, 500);
        open("timeline/1h");
        browser.awaitText("lanes", "Hot shard");
        browser.press("button.mark[title*='moved from shard1']");
        assertThat((String) focused()).startsWith("event-migration-");
        long place = browser.scrolled();
        browser.run("document.querySelector('#timeline a.card').click()");
        browser.awaitText("detail", "Mitigation");
        assertThat(browser.scrolled()).isZero();
        browser.driver.navigate().back();
        browser.awaitText("lanes", "Hot shard");
        assertThat(browser.scrolled()).isPositive().isEqualTo(place);
        assertThat(browser.errors()).isEmpty();
    }

    @Test
    void aPastEffectLeadsToItsOwnCauseAndItsNamesStayText() {
        pastEpisode(growth, "12", "The second run.");
        pastEpisode(growth, "10", "The first run.").put("looked_back", true);
        JsonObject cause = JsonObject.of("id", "47b1dad9", "kind", "document_growth", "confidence", "likely");
        pastEpisode(agent.findings.get(1), "10", "Too much of " + MARKUP + ".")
                .put("namespace", MARKUP)
                .put("evidence", JsonObject.of("app_name", MARKUP))
                .put("caused_by", cause.put("basis", MARKUP));

        open("timeline/24h");
        browser.awaitText("timeline", "application " + MARKUP);
        assertThat(browser.text("lanes")).containsSubsequence("shop.chats", "↳ Hot shard " + MARKUP, "Hollow");
        assertThat(browser.copy("copy-timeline")).containsSubsequence("The first run.", "#### Effect: ", "\\<img");
        assertThat(browser.all("body img")).isEmpty();
        browser.press("#card-cd50532d-10");
        browser.awaitText("causes-and-effects", "The first run.");
        assertThat(browser.text("detail"))
                .contains("ENDED", "It reported: Too much of " + MARKUP, "The evidence: " + MARKUP)
                .doesNotContain("What to do", "Runbook");
        assertThat(browser.all("body img")).isEmpty();
        browser.shoot("past-episode", true);
        browser.press("#cause");
        browser.awaitText("head", "The first run.");
        assertThat(browser.text("detail")).doesNotContain("at this pace", "Time to the limit");
        assertThat(browser.errors()).isEmpty();
    }

    @Test
    void aStandbyLinksToTheSameViewAtTheWatcherAndARefusedReloadShows() {
        agent.change(() -> {
            agent.findings.clear();
            agent.status.put("role", "standby").put("watcher_url", agent.url()).put("reload_error", "no " + MARKUP);
        });
        open("finding-47b1dad9");
        browser.awaitText("view", "Open this finding at the watcher, db1:19216.");
        assertThat(browser.all("#view .lead a").get(0).getDomAttribute("href"))
                .isEqualTo(agent.url() + "/#finding-47b1dad9");
        assertThat(browser.text("reload")).isEqualTo("The earlier settings still hold. No " + MARKUP);
        assertThat(browser.errors()).isEmpty();
    }

    @Test
    void aLostAgentLeavesItsFindingsMarkedAsOldAndARefusedLoginAsksForOne() {
        openFinding(growth);
        open("");
        agent.close();
        browser.awaitText("verdict", "Lost the agent");
        browser.press("#findings a.card");
        browser.awaitText("stale", " old");
        browser.awaitText("detail", "Mitigation");

        agent.start("basic_auth_users: {someone: '$2y$04$" + "a".repeat(53) + "'}");
        browser.awaitText("verdict", "asks for a login");
    }
}
