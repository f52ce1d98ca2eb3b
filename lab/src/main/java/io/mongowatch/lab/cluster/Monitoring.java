package io.mongowatch.lab.cluster;

import static io.mongowatch.lab.cluster.Await.until;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Real Prometheus and Alertmanager on the shipped files, with only their addresses and waits changed. */
public final class Monitoring implements AutoCloseable {
    private final String alertmanager = "127.0.0.1:" + Scratch.port();
    private final String prometheus = "127.0.0.1:" + Scratch.port();
    private final List<ChildProcess> processes = new ArrayList<>();
    private final Path rules = Scratch.directory();

    /** Starts Alertmanager, sending both pages and tickets to one address. */
    public Monitoring(String webhook) {
        this(webhook, "alertmanager.yml");
    }

    /** The same, on another of the example files in {@code alerts}. */
    public Monitoring(String webhook, String file) {
        String config = read("alerts/" + file)
                .replace("http://127.0.0.1:5001", webhook)
                .replace(
                        "[templates/*.tmpl]", "['" + Path.of("alerts/templates").toAbsolutePath() + "/*.tmpl']")
                .replaceAll("(group_wait|group_interval): \\w+", "$1: 3s");
        processes.add(new ChildProcess(
                List.of(
                        "sh",
                        "-c",
                        "cd \"${0%/*}\" && exec \"$0\" \"$@\"",
                        Programs.monitoring("prometheus-alertmanager"),
                        "--config.file=" + Scratch.file("alertmanager.yml", config),
                        "--storage.path=" + Scratch.directory(),
                        "--web.listen-address=" + alertmanager,
                        "--cluster.listen-address="),
                Map.of()));
        until(
                "Alertmanager",
                30,
                () -> !Http.get(alertmanagerUrl() + "/-/ready").isEmpty());
    }

    /** Starts Prometheus too. */
    public Monitoring scraping(List<AgentProcess> agents) {
        copyRules();
        String config = read("alerts/prometheus.yml")
                .replace(
                        "mongowatch:19216",
                        agents.stream().map(AgentProcess::address).collect(joining("\", \"")))
                .replace("alertmanager:9093", alertmanager)
                .replace("- mongowatch.", "- " + rules + "/mongowatch.")
                .replaceAll("(\\w+_interval): \\w+", "$1: 2s");
        processes.add(new ChildProcess(
                List.of(
                        Programs.monitoring("prometheus"),
                        "--config.file=" + Scratch.file("prometheus.yml", config),
                        "--storage.tsdb.path=" + Scratch.directory(),
                        "--web.listen-address=" + prometheus),
                Map.of()));
        until("Prometheus", 30, () -> !Http.get(prometheusUrl() + "/-/ready").isEmpty());
        return this;
    }

    private void copyRules() {
        for (String file : List.of("mongowatch.findings.yml", "mongowatch.health.yml")) {
            String text = read("alerts/" + file);
            Scratch.write(
                    rules.resolve(file), file.contains("findings") ? text.replace("offset 1m", "offset 5s") : text);
        }
    }

    public String alertmanagerUrl() {
        return "http://" + alertmanager;
    }

    /** The labels of the alerts that Alertmanager holds for firing. */
    public List<JsonObject> firing() {
        return new JsonArray(Http.get(alertmanagerUrl() + "/api/v2/alerts"))
                .stream()
                        .map(alert -> ((JsonObject) alert).getJsonObject("labels"))
                        .toList();
    }

    public String prometheusUrl() {
        return "http://" + prometheus;
    }

    public List<JsonObject> query(String expression) {
        return Http.objects(
                new JsonObject(Http.get(
                                prometheusUrl() + "/api/v1/query?query=" + URLEncoder.encode(expression, UTF_8)))
                        .getJsonObject("data"),
                "result");
    }

    private static String read(String file) {
        return Await.io(() -> Files.readString(Path.of(file)));
    }

    @Override
    public void close() {
        processes.forEach(ChildProcess::close);
    }
}
