package io.mongowatch.lab;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.vertx.core.json.JsonObject;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;

/**
 * Every view in real Chromium, from a real agent behind a path prefix, of a collection whose names look like markup.
 * What needs no database is in {@link PageViewsIT}.
 */
class PageIT {
    private static final String MARKUP = "<img src=x onerror=alert(1)>";
    private static final char RIGHT_TO_LEFT = 0x202e;
    private static final String NAME = MARKUP + RIGHT_TO_LEFT + " ";
    private static final String NAME_AS_SHOWN = "page." + MARKUP + "\\u202e␣";

    @Test
    void showsEveryViewLiveAndAsText() throws Exception {
        try (Browser browser = new Browser();
                Cluster cluster = Layout.replicaSet().start();
                AutoCloseable growth = plantCollections(cluster);
                AgentProcess agent = AgentProcess.watching(cluster, "--web.external-url=http://proxy.example/watch")) {
            browser.open(agent.url() + "/watch");
            browser.awaitText("trust", "Warming up");
            showsTheOverview(browser);

            JsonObject finding = Fixtures.awaitFinding(agent, "document_growth");
            String id = finding.getString("id");
            browser.press("#card-" + id);
            showsTheFindingWithCommandsThatRun(browser, cluster);
            assertThat(browser.driver.getCurrentUrl()).endsWith("/watch/#finding-" + id);

            browser.open(agent.url() + "/watch/#episode-" + finding.getString("episode_id"));
            browser.awaitText("head", NAME_AS_SHOWN);
            browser.press("#around");
            browser.awaitText("lanes", NAME_AS_SHOWN);
            shootAsText(browser, "timeline");

            searchesTheCollectionsAndComesBack(browser);
            assertThat(browser.errors()).isEmpty();
        }
    }

    private static AutoCloseable plantCollections(Cluster cluster) {
        Fixtures.insert(Fixtures.collection(cluster, "page", "orders"), 10);
        return Fixtures.growing(Fixtures.collection(cluster, "page", NAME), "</td>" + MARKUP, "<b>f", "<i>k");
    }

    private static void shootAsText(Browser browser, String view) {
        assertThat(browser.all("body img, main :not(.mark, .bar, .track, .mark b) > :is(b, i)"))
                .isEmpty();
        browser.shoot(view, false);
    }

    private static void showsTheOverview(Browser browser) {
        browser.awaitText("findings", NAME_AS_SHOWN + " reaches 16 MiB");
        browser.awaitText("fastest-growing-documents", "</td>" + MARKUP);
        assertThat(browser.text("trust")).containsPattern("(Critical|Warning): ");
        assertThat(browser.all("header.fine")).isEmpty();
        shootAsText(browser, "overview");
    }

    private static void showsTheFindingWithCommandsThatRun(Browser browser, Cluster cluster) {
        browser.awaitText("detail", "Mitigation");
        browser.awaitText("told", "lerting: it ");
        assertThat(browser.all("#chart canvas")).isNotEmpty();
        assertThat(browser.text("chart")).contains("reaches 16 MiB at about");
        shootAsText(browser, "document_growth");
        assertThat(Mongosh.run(cluster, "", browser.copy("copy-command-0"))).contains("field:", "bytes:");
        assertThat(browser.copy("copy-command-1")).contains("<number-to-keep>");
        browser.press("#quieten summary");
        assertThat(browser.copy("copy-mute")).startsWith("mute:\n  - id: ");
        assertThat(browser.copy("copy-markdown"))
                .startsWith("## Document growing")
                .contains("| UTC | What happened |", " began.");
    }

    private static void searchesTheCollectionsAndComesBack(Browser browser) {
        browser.press("#top a[href='#collections']");
        browser.awaitText("collections", NAME_AS_SHOWN);
        browser.awaitText("collections", "page.orders");
        shootAsText(browser, "collections");
        browser.driver.findElement(By.id("search")).sendKeys("IMG SRC");
        browser.awaitText("pages", "1 collection");
        browser.press("#collections td a");
        browser.awaitText("open-findings", NAME_AS_SHOWN);
        browser.awaitText("indexes", "_id_");
        browser.awaitText("largest-documents", "MiB");
        shootAsText(browser, "collection");
        browser.driver.navigate().back();
        browser.awaitText("pages", "1 collection");
    }
}
