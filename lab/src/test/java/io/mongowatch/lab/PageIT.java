package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.incident.GrowthScenarios;
import io.mongowatch.lab.incident.LoadScenarios;
import io.mongowatch.lab.incident.PlacementScenarios;
import io.mongowatch.lab.incident.ScenarioContext;
import io.vertx.core.json.JsonObject;
import java.net.URLEncoder;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;

/** The agent's page in real Chromium, behind a path prefix. */
class PageIT {
    private static final String HOSTILE = "<img src=x onerror=alert(1)>";
    private static final char RIGHT_TO_LEFT = 0x202e;

    @Test
    void showsEveryViewLiveAsTextAndSaysWhenItIsLost() throws Exception {
        try (Browser browser = new Browser();
                Cluster cluster = Layout.sharded(2).start();
                AgentProcess agent = AgentProcess.watching(
                        cluster, "--cluster.name=prod", "--web.external-url=http://proxy.example/watch");
                ScenarioContext hot = ScenarioContext.play(cluster, new LoadScenarios.RisingKey());
                ScenarioContext growing = ScenarioContext.play(cluster, new GrowthScenarios.GrowingArray());
                ScenarioContext reshard = ScenarioContext.play(cluster, new PlacementScenarios.Resharding(false))) {
            String page = agent.url() + "/watch/";
            browser.open(agent.url() + "/watch");
            browser.awaitText("trust", "Warming up");
            browser.awaitText("findings", "is growing");
            cluster.admin(doc("fsync", 1));
            Stream.of(hot, growing, reshard).forEach(context -> browser.awaitText("findings", context.database()));
            browser.awaitText("sight", "checks are running");
            assertThat(browser.text("verdict")).matches("(Critical|Warning): .*");
            assertThat(browser.all("header.fine")).isEmpty();
            browser.shoot("overview", true);
            keepsASelection(browser);

            String name = HOSTILE + RIGHT_TO_LEFT + " ";
            try (AutoCloseable hostile =
                    Fixtures.growing(Fixtures.collection(cluster, "shop", name), "</td>" + HOSTILE, "<b>f", "<i>k")) {
                for (String kind : List.of("hot_shard", "reshard", "document_growth")) {
                    openFinding(browser, page, Fixtures.awaitFinding(agent, kind));
                }
                copiesCommandsThatRun(browser, cluster);
                visitsTheTimelineAndTheCollections(browser, page, growing.database());
                browser.open(page + "#");
                browser.awaitText("findings", "shop." + HOSTILE + "\\u202e␣");
                browser.awaitText("fastest-growing-documents", "</td>" + HOSTILE);
                for (String view : List.of(
                        "", "timeline", "collections", "collection/" + URLEncoder.encode("shop." + name, UTF_8))) {
                    browser.open(page + "#" + view);
                    browser.awaitText("view", HOSTILE + "\\u202e␣");
                    assertThat(browser.all("body img, td b, td i")).isEmpty();
                }
            }
            assertThat(browser.errors()).isEmpty();

            browser.open(page + "#");
            agent.close();
            browser.awaitText("verdict", "Lost the agent");
            browser.press("#findings a.card");
            browser.awaitText("stale", " old");
            browser.awaitText("detail", "Mitigation");
        }
    }

    private static void keepsASelection(Browser browser) {
        Object selected = browser.driver.executeScript(
                "getSelection().selectAllChildren(document.querySelector('#shards .name')); return String(getSelection())");
        String before = browser.text("shards");
        until("the shards' figures to change", 30, () -> !browser.text("shards").equals(before));
        assertThat(browser.driver.executeScript("return String(getSelection())"))
                .isEqualTo(selected)
                .isEqualTo("shard1");
    }

    private static void openFinding(Browser browser, String page, JsonObject finding) {
        browser.open(page + "#");
        browser.press("#card-" + finding.getString("id"));
        browser.awaitText("detail", "Mitigation");
        browser.awaitText("told", "lerting: it ");
        assertThat(browser.driver.getCurrentUrl()).endsWith("/watch/#finding-" + finding.getString("id"));
        assertThat(browser.all("#chart :is(canvas, .bar)")).isNotEmpty();
        browser.shoot(finding.getString("kind"), false);
    }

    private static void copiesCommandsThatRun(Browser browser, Cluster cluster) {
        assertThat(browser.text("chart")).contains("reaches 16 MiB at about");
        assertThat(Mongosh.run(cluster, "", browser.copy("copy-command-0"))).contains("field:", "bytes:");
        assertThat(browser.copy("copy-command-1")).contains("<number-to-keep>");
        browser.press("#quieten summary");
        assertThat(browser.copy("copy-mute")).startsWith("mute:\n  - id: ");
        assertThat(browser.copy("copy-markdown"))
                .startsWith("## Document growing")
                .contains("| UTC | What happened |", " began.");
    }

    private static void visitsTheTimelineAndTheCollections(Browser browser, String page, String database) {
        browser.open(page + "#timeline/1h");
        browser.awaitText("lanes", "Hot shard");
        browser.shoot("timeline", false);
        browser.press("#top a[href='#collections']");
        browser.awaitText("collections", database);
        browser.shoot("collections", true);
        browser.driver.findElement(By.id("search")).sendKeys(database.toUpperCase(Locale.ROOT));
        browser.awaitText("pages", "1 collection");
        browser.press("#collections td a");
        browser.awaitText("open-findings", "is growing");
        browser.awaitText("indexes", "_id_");
        browser.awaitText("largest-documents", "MiB");
        browser.shoot("collection", false);
        browser.driver.navigate().back();
        browser.awaitText("pages", "1 collection");
    }
}
