package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;

import io.mongowatch.lab.cluster.Await;
import io.mongowatch.lab.cluster.LabException;
import io.mongowatch.lab.cluster.Programs;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;

/** Real Chromium. Screenshots go to lab/target/screenshots. */
final class Browser implements AutoCloseable {
    final ChromeDriver driver = start();

    private static ChromeDriver start() {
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

    void open(String url) {
        driver.get(url);
    }

    String text(String id) {
        return driver.findElement(By.id(id)).getText();
    }

    void awaitText(String id, String text) {
        awaitText(id, text, 70);
    }

    void awaitText(String id, String text, int seconds) {
        try {
            until(text + " in #" + id, seconds, () -> text(id).contains(text));
        } catch (LabException e) {
            throw new AssertionError(
                    e.getMessage() + "\n"
                            + driver.findElement(By.tagName("body")).getText() + "\n" + errors(),
                    e);
        }
    }

    /** Presses a link or a button by keyboard. */
    void press(String selector) {
        until(selector + " to be pressed", 20, () -> {
            driver.findElement(By.cssSelector(selector)).sendKeys(Keys.ENTER);
            return true;
        });
    }

    Object run(String script, Object... arguments) {
        return driver.executeScript(script, arguments);
    }

    /** How far down the page is scrolled, in pixels. */
    long scrolled() {
        return ((Number) run("return scrollY")).longValue();
    }

    List<WebElement> all(String selector) {
        return driver.findElements(By.cssSelector(selector));
    }

    /** Presses a button, and returns what it has put on the clipboard. */
    String copy(String buttonId) {
        driver.executeCdpCommand(
                "Browser.grantPermissions",
                Map.of("permissions", List.of("clipboardReadWrite", "clipboardSanitizedWrite")));
        press("#" + buttonId);
        awaitText(buttonId, "Copied");
        return (String) driver.executeAsyncScript("navigator.clipboard.readText().then(arguments[0])");
    }

    /** The errors in its console since the last call. */
    List<String> errors() {
        return driver.manage().logs().get("browser").getAll().stream()
                .map(Object::toString)
                .toList();
    }

    void resize(int width, int height) {
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
    }

    /** Takes the view on a phone and on a desktop, one light and one dark. Nothing may stick out at the side. */
    void shoot(String name, boolean darkPhone) {
        shoot(name, 390, darkPhone ? "dark" : "light");
        shoot(name, 1200, darkPhone ? "light" : "dark");
    }

    private void shoot(String name, int width, String scheme) {
        driver.executeCdpCommand(
                "Emulation.setEmulatedMedia",
                Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", scheme))));
        resize(width, width < 500 ? 1800 : 1100);
        until(name + " to fit " + width, 10, () ->
                (Boolean) run("return document.documentElement.scrollWidth <= innerWidth"));
        Await.io(() -> Files.write(
                Files.createDirectories(Path.of("lab/target/screenshots")).resolve(name + "-" + width + ".png"),
                driver.getScreenshotAs(OutputType.BYTES)));
    }

    @Override
    public void close() {
        driver.quit();
    }
}
