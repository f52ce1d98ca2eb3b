package io.mongowatch.lab.bench;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Scratch;
import io.mongowatch.lab.incident.ScenarioContext;
import io.vertx.core.json.JsonObject;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;

/** Drains one backlog with the baseline, a raw loop and the agent, in turn. */
final class Drain {
    private static final int DOCUMENTS = 250_000;

    private final Cluster cluster;
    private final BenchmarkFigures runs = new BenchmarkFigures();
    private final int start;

    private Drain(Cluster cluster, int start) {
        this.cluster = cluster;
        this.start = start;
    }

    static void run(int repeats) {
        try (Cluster cluster = Layout.sharded(2).start()) {
            cluster.admin(doc("shardCollection", "bench.orders", "key", doc("_id", "hashed")));
            cluster.admin(doc("shardCollection", "bench.marks", "key", doc("_id", "hashed")));
            MongoCollection<Document> orders =
                    cluster.client().getDatabase("bench").getCollection("orders");
            Drain mixed = new Drain(cluster, nextSecond());
            ScenarioContext.fill(orders, 0, DOCUMENTS, i -> doc("_id", i, "n", 0, "pad", "x".repeat(270)));
            orders.updateMany(doc(), doc("$inc", doc("n", 1)));
            settle(cluster);
            for (int i = 0; i < repeats; i++) {
                mixed.reader("watch", 2 * DOCUMENTS);
                mixed.reader("raw", 2 * DOCUMENTS);
                mixed.agent("stream: {sample_above: 0}", 2 * DOCUMENTS);
            }
            mixed.report("Backlog of 250,000 inserts and 250,000 updates, sampling off");
            mixed.ratio("raw", "writes/s");
            Drain storm = new Drain(cluster, nextSecond());
            IntStream.range(0, 4).forEach(i -> orders.updateMany(doc(), doc("$inc", doc("n", 1))));
            settle(cluster);
            for (int i = 0; i < repeats; i++) {
                storm.reader("watch", 4 * DOCUMENTS);
                storm.agent("", 4 * DOCUMENTS);
            }
            storm.report("Storm of 1,000,000 updates, default settings");
            Drain inserts = new Drain(cluster, nextSecond());
            ScenarioContext.fill(orders, DOCUMENTS, 4 * DOCUMENTS, i -> doc("_id", i));
            settle(cluster);
            IntStream.range(0, repeats).forEach(i -> inserts.agent("", 4 * DOCUMENTS));
            System.out.println("\nImport of 1,000,000 documents in batches, default settings");
            inserts.runs.print();
        }
    }

    /** A merged stream gives an event only once every shard has moved past it. */
    private static void settle(Cluster cluster) {
        nextSecond();
        cluster.admin(doc("appendOplogNote", 1, "data", doc("bench", 1)));
        cluster.primary("config").admin(doc("appendOplogNote", 1, "data", doc("bench", 1)));
        cluster.admin(doc("fsync", 1));
    }

    private static int nextSecond() {
        long next = System.currentTimeMillis() / 1000 + 1;
        pause(next * 1000 + 5 - System.currentTimeMillis());
        return (int) next;
    }

    private void reader(String name, int events) {
        ChildProcess reader = new ChildProcess(
                List.of(
                        ProcessHandle.current().info().command().orElseThrow(),
                        "-cp",
                        System.getProperty("java.class.path"),
                        BaselineReader.class.getName(),
                        cluster.uri(),
                        name,
                        "" + start,
                        "" + events),
                Map.of());
        until("the reader to warm up", 120, () -> reader.output().contains("warm"));
        double database = cluster.cpuSeconds();
        reader.exitCode();
        String[] figures = reader.output().replace("warm", "").strip().split(" ");
        record(
                name,
                events,
                Double.parseDouble(figures[0]),
                Double.parseDouble(figures[1]),
                cluster.cpuSeconds() - database);
    }

    /** The agent resumes from a state file. It is timed from the opening of its streams until it has reached the present. */
    private void agent(String settings, int events) {
        JsonObject point = JsonObject.of("cluster_time", (long) start << 32, "seen", 0);
        Path state = Scratch.file(
                "state.json",
                JsonObject.of(
                                "version",
                                1,
                                "streams",
                                JsonObject.of("shard1", point, "shard2", point),
                                "sweeps",
                                JsonObject.of(),
                                "open",
                                List.of(),
                                "resolved",
                                List.of(),
                                "documents",
                                List.of())
                        .encode());
        try (AgentProcess agent = new AgentProcess(
                Map.of("MONGODB_URI", cluster.uri()),
                "--cluster.role=on",
                "--log.level=debug",
                "--state.dir=" + state.getParent(),
                "--config.file=" + Scratch.file("settings.yml", settings))) {
            until(
                    "the agent to start reading",
                    30,
                    () -> agent.process().output().contains("Opened the stream"));
            double own = agent.process().cpuSeconds();
            double database = cluster.cpuSeconds();
            // A fresh write on each shard marks the end of the backlog.
            double seconds = until("the backlog to drain", 600, () -> {
                ScenarioContext.fill(cluster.client().getDatabase("bench").getCollection("marks"), 0, 20, i -> doc());
                return Stream.of("shard1", "shard2")
                        .allMatch(shard -> agent.process().output().contains(shard + " has caught up"));
            });
            record("agent", events, seconds, agent.process().cpuSeconds() - own, cluster.cpuSeconds() - database);
            until(
                    "the count",
                    20,
                    () -> agent.metric("mongowatch_stream_lag_seconds") < 2
                            && agent.metric("mongowatch_writes_total") > 0);
            runs.add(
                    "agent: writes counted, % of those made",
                    100 * agent.metric("mongowatch_writes_total", "orders") / events);
            runs.add("agent: peak resident MB", agent.process().status("VmHWM") / 1000.0);
            agent.process().stop();
        }
    }

    private void record(String name, int events, double seconds, double ownCpu, double databaseCpu) {
        runs.add(name + ": writes/s", events / seconds);
        runs.add(name + ": own CPU, µs per write", ownCpu / events * 1e6);
        runs.add(name + ": database CPU, µs per write", databaseCpu / events * 1e6);
    }

    private void report(String title) {
        System.out.println("\n" + title);
        runs.print();
        Stream.of("writes/s", "own CPU, µs per write", "database CPU, µs per write")
                .forEach(measure -> ratio("watch", measure));
    }

    private void ratio(String reader, String measure) {
        System.out.printf(
                "| agent / %s: %s | %.2f | |%n",
                reader, measure, runs.median("agent: " + measure) / runs.median(reader + ": " + measure));
    }
}
