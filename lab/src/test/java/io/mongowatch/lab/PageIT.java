package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Programs;
import io.mongowatch.lab.incident.GrowthScenarios;
import io.mongowatch.lab.incident.LoadScenarios;
import io.mongowatch.lab.incident.PlacementScenarios;
import io.mongowatch.lab.incident.ScenarioContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;

/** The agent's page in real Chromium, behind a path prefix. Screenshots go to lab/target/screenshots. */
class PageIT {
    private static final String HOSTILE = "<img src=x onerror=alert(1)>";
    private final ChromeDriver browser = open();

    private static ChromeDriver open() {
        ChromeOptions options = new ChromeOptions()
                .addArguments(
                        "--headless",
                        "--disable-gpu",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--disable-dev-shm-usage");
        Programs.onPath("chromium").ifPresent(binary -> options.setBinary(binary.toFile()));
        if (System.getProperty("user.name").equals("root")) {
            options.addArguments("--no-sandbox");
        }
        options.setCapability("goog:loggingPrefs", Map.of("browser", "SEVERE"));
        return new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(
                                Programs.onPath("chromedriver").orElseThrow().toFile())
                        .build(),
                options);
    }

    @AfterEach
    void quit() {
        browser.quit();
    }

    @Test
    void showsFindingsLiveAsTextAndSaysWhenItIsLost() throws Exception {
        try (Cluster cluster = Layout.sharded(2).start();
                AgentProcess agent = AgentProcess.watching(
                        cluster, "--cluster.name=prod", "--web.external-url=http://proxy.example/watch");
                ScenarioContext hot = ScenarioContext.play(cluster, new LoadScenarios.RisingKey());
                ScenarioContext growing = ScenarioContext.play(cluster, new GrowthScenarios.GrowingArray());
                ScenarioContext reshard = ScenarioContext.play(cluster, new PlacementScenarios.Resharding(false))) {
            browser.get(agent.url() + "/watch");
            awaitText("verdict", "Warming up");
            awaitText("findings", "is growing");
            cluster.admin(doc("fsync", 1));
            Stream.of(hot, growing, reshard).forEach(context -> awaitText("findings", context.database()));
            awaitText("verdict", "nothing is blind");
            shoot("overview", 1200, "light");
            shoot("overview", 390, "dark");
            for (String kind : List.of("hot_shard", "reshard", "document_growth")) {
                String id = Fixtures.awaitFinding(agent, kind).getString("id");
                browser.get(agent.url() + "/watch/#");
                until("the link to open by keyboard", 10, () -> {
                    browser.findElement(By.id("card-" + id)).sendKeys(Keys.ENTER);
                    return true;
                });
                awaitText("detail", "Mitigation");
                awaitText("told", "lerting: it ");
                assertThat(browser.getCurrentUrl()).endsWith("/watch/#finding-" + id);
                assertThat(browser.findElements(By.cssSelector("#detail figure :is(canvas, .bar)")))
                        .isNotEmpty();
                shoot(kind, 390, "light");
                shoot(kind, 1200, "dark");
            }
            browser.findElement(By.id("copy")).sendKeys(Keys.ENTER);
            awaitText("copy", "Copied");
            browser.get(agent.url() + "/watch/#");
            try (AutoCloseable hostile = Fixtures.growing(
                    Fixtures.collection(cluster, "shop", HOSTILE), "</td>" + HOSTILE, "<b>f", "<i>k")) {
                awaitText("findings", "shop." + HOSTILE);
                awaitText("cluster", "</td>" + HOSTILE);
                assertThat(browser.findElements(By.cssSelector("main img, td b, td i")))
                        .isEmpty();
            }
            assertThat(browser.manage().logs().get("browser").getAll()).isEmpty();
            agent.close();
            awaitText("verdict", "Lost the agent");
        }
    }

    private void awaitText(String id, String text) {
        until(
                text + " in #" + id,
                70,
                () -> browser.findElement(By.id(id)).getText().contains(text));
    }

    private void shoot(String name, int width, String scheme) throws IOException {
        browser.executeCdpCommand(
                "Emulation.setEmulatedMedia",
                Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", scheme))));
        browser.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", width < 500 ? 1300 : 860, "deviceScaleFactor", 1, "mobile", false));
        until(
                "the page to fit " + width,
                10,
                () -> browser.executeScript(
                                "dispatchEvent(new Event('resize')); return document.documentElement.scrollWidth <= innerWidth")
                        .equals(true));
        Files.write(
                Files.createDirectories(Path.of("lab/target/screenshots")).resolve(name + "-" + width + ".png"),
                browser.getScreenshotAs(OutputType.BYTES));
    }
}
