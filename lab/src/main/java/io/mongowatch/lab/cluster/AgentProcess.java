package io.mongowatch.lab.cluster;

import static io.mongowatch.lab.cluster.Await.until;

import io.vertx.core.json.JsonObject;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** The packaged agent, started by its launcher as a user would. */
public final class AgentProcess implements AutoCloseable {
    private static final Path LAUNCHER =
            Path.of("agent/src/main/dist/bin/mongowatch").toAbsolutePath();
    private static final Path JAR = Path.of("agent/target/mongowatch.jar").toAbsolutePath();

    private final String address = "127.0.0.1:" + Scratch.port();
    private final ChildProcess process;
    private String statusAtClose = "It has ended, and left no status.\n";

    public AgentProcess(Map<String, String> environment, String... arguments) {
        process = launch(
                environment,
                Stream.concat(Stream.of("--web.listen-address", address), Stream.of(arguments))
                        .toArray(String[]::new));
        AgentReports.add("at " + address, process, this::describeStatus);
        awaitReady();
    }

    public static AgentProcess watching(Cluster cluster, String... arguments) {
        return new AgentProcess(Map.of("MONGODB_URI", cluster.uri()), arguments).awaitSight();
    }

    /** Starts any of the agent's commands. */
    public static ChildProcess command(Map<String, String> environment, String... arguments) {
        ChildProcess command = launch(environment, arguments);
        AgentReports.add(String.join(" ", arguments), command, () -> "");
        return command;
    }

    private static ChildProcess launch(Map<String, String> environment, String... arguments) {
        Map<String, String> all = new HashMap<>(environment);
        all.putIfAbsent("MONGOWATCH_JAR", JAR.toString());
        return new ChildProcess(
                Stream.concat(Stream.of(LAUNCHER.toString()), Stream.of(arguments))
                        .toList(),
                all);
    }

    public void awaitReady() {
        until(
                "the agent to be ready",
                60,
                () -> !process.isAlive() || !get("/-/ready").isEmpty());
        if (!process.isAlive()) {
            throw new LabException("the agent exited: " + process.output());
        }
    }

    /** Waits until every source has been read. */
    public AgentProcess awaitSight() {
        try {
            until("the agent to read every source", 60, this::seesAll);
        } catch (LabException e) {
            throw new LabException(e.getMessage() + ": " + status().getJsonArray("sources") + "\n" + process.output());
        }
        return this;
    }

    public boolean seesAll() {
        return Http.objects(status(), "sources").stream()
                .allMatch(source -> Set.of("fine", "not_applicable").contains(source.getString("state")));
    }

    public String address() {
        return address;
    }

    public String url() {
        return "http://" + address;
    }

    public ChildProcess process() {
        return process;
    }

    public String get(String path) {
        return Http.get(url() + path);
    }

    public List<JsonObject> findings() {
        return Http.objects(new JsonObject(get("/api/v1/findings")), "findings");
    }

    /** The last day's episodes and events. */
    public JsonObject past() {
        return new JsonObject(get("/api/v1/episodes"));
    }

    /** A collection's writes in all the hours of the history. */
    public double savedWrites(String namespace) {
        return Http.objects(new JsonObject(get("/api/v1/collections?namespace=" + namespace)), "collections").stream()
                .flatMap(row -> Http.objects(row, "hours").stream())
                .mapToDouble(hour -> hour.getDouble("writes"))
                .sum();
    }

    public List<JsonObject> episodes(String kind) {
        return Http.objects(past(), "episodes").stream()
                .filter(episode -> episode.getString("kind").equals(kind))
                .toList();
    }

    public JsonObject status() {
        return new JsonObject(get("/api/v1/status"));
    }

    /** The status of the source or detector of this name. */
    public JsonObject verdict(String list, String name) {
        return Http.objects(status(), list).stream()
                .filter(each -> each.getString("name").equals(name))
                .findFirst()
                .orElseThrow();
    }

    public double metric(String name, String... fragments) {
        return sumOf(get("/metrics"), name, fragments);
    }

    /** The sum of a metric's series whose labels contain all the fragments; NaN if there is none. */
    public static double sumOf(String scrape, String name, String... fragments) {
        return scrape.lines()
                .filter(line ->
                        line.startsWith(name + "{") && Stream.of(fragments).allMatch(line::contains))
                .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1)))
                .reduce(Double::sum)
                .orElse(Double.NaN);
    }

    private String describeStatus() {
        if (!process.isAlive()) {
            return statusAtClose;
        }
        try {
            return AgentReports.describe(status(), findings());
        } catch (RuntimeException e) {
            return "It gave no status: " + e.getMessage() + "\n";
        }
    }

    /** Kills it. A test has closed its agents by the time it is known to have failed, so the status is kept. */
    @Override
    public void close() {
        statusAtClose = describeStatus();
        process.close();
    }
}
