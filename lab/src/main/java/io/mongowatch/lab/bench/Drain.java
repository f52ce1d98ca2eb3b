package io.mongowatch.lab.bench;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Await;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Scratch;
import io.mongowatch.lab.incident.ScenarioContext;
import io.vertx.core.json.JsonObject;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;

/** Drains one backlog with the baseline and with the agent on each feed, in turn. */
final class Drain {
    private static final int DOCUMENTS = 250_000;
    private static final String SETTLED = "oplog, running";
    private static final String COLD = "oplog, just started";
    private static final String STREAMS = "change streams";
    private static final List<String> MEASURES =
            List.of("writes/s", "own CPU, µs per write", "database CPU, µs per write");

    private final Cluster cluster;
    private final BenchmarkFigures runs = new BenchmarkFigures();
    private final int start = Backlog.nextSecond();
    private final int events;

    private Drain(Cluster cluster, int events) {
        this.cluster = cluster;
        this.events = events;
    }

    static void run(int repeats) {
        try (Cluster cluster = Layout.sharded(2).start()) {
            MongoCollection<Document> orders = Backlog.collection(cluster, "orders");
            Backlog.collection(cluster, "marks");
            List<AgentProcess> running = runningAgents(cluster, repeats);

            Drain mixed = new Drain(cluster, 2 * DOCUMENTS);
            Backlog.mixed(orders, DOCUMENTS);
            mixed.compare(
                    running,
                    "stream: {sample_above: 0}",
                    "Backlog of 250,000 inserts and 250,000 updates, sampling off");

            Drain storm = new Drain(cluster, 4 * DOCUMENTS);
            IntStream.range(0, 4).forEach(i -> Backlog.storm(orders));
            storm.compare(running, "", "Storm of 1,000,000 updates, default settings");
            running.forEach(AgentProcess::close);
        }
    }

    /** Agents that have watched other writes, and are then frozen so that a backlog builds up. */
    private static List<AgentProcess> runningAgents(Cluster cluster, int count) {
        List<AgentProcess> agents = Stream.generate(() -> AgentProcess.watching(
                        cluster,
                        "--cluster.role=on",
                        "--stream.mode=oplog",
                        "--config.file=" + Scratch.file("settings.yml", "stream: {look_back: 0}")))
                .limit(count)
                .toList();
        Backlog.mixed(Backlog.collection(cluster, "earlier"), DOCUMENTS);
        until(
                "the earlier writes",
                120,
                () -> agents.stream()
                        .allMatch(agent -> agent.metric("mongowatch_writes_total", "earlier") == 2 * DOCUMENTS));
        cluster.client().getDatabase("bench").getCollection("earlier").drop();
        pause(10_000);
        agents.forEach(agent -> agent.process().signal("STOP"));
        return agents;
    }

    private void compare(List<AgentProcess> running, String streamSettings, String title) {
        Backlog.settle(cluster);
        for (AgentProcess agent : running) {
            baseline();
            started(STREAMS, streamSettings);
            started(COLD, "stream: {mode: oplog}");
            thawed(agent);
        }
        System.out.println("\n" + title);
        runs.print();
        for (String reader : List.of(STREAMS, COLD, SETTLED)) {
            MEASURES.forEach(measure -> runs.printRatio(reader + ": " + measure, "watch: " + measure));
        }
    }

    private void baseline() {
        ChildProcess reader = BaselineReader.start(cluster.uri(), "watch", "" + start, "" + events);
        until("the reader to warm up", 120, () -> reader.output().contains("warm"));
        double database = cluster.cpuSeconds();
        reader.exitCode();
        String[] figures = reader.output().replace("warm", "").strip().split(" ");
        record(
                "watch",
                Double.parseDouble(figures[0]),
                Double.parseDouble(figures[1]),
                cluster.cpuSeconds() - database);
    }

    /** The agent resumes from a state file, and is timed from the opening of its streams. */
    private void started(String name, String settings) {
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
            closely("the agent to start reading", () -> agent.process().output().contains("Opened the stream"));
            drain(name, agent, 0, () -> {});
            runs.add(name + ": writes counted, % of those made", 100 * counted(agent) / events);
            agent.process().stop();
        }
    }

    private void thawed(AgentProcess agent) {
        drain(SETTLED, agent, caughtUp(agent), () -> agent.process().signal("CONT"));
        runs.add(SETTLED + ": writes counted so far", counted(agent));
        agent.process().signal("STOP");
    }

    /** Times the agent until it has reached the present on both shards. */
    private void drain(String name, AgentProcess agent, long caughtUpBefore, Runnable release) {
        double own = agent.process().cpuSeconds();
        double database = cluster.cpuSeconds();
        long began = System.nanoTime();
        release.run();
        closely("the backlog to drain", () -> {
            // A change stream needs a fresh write on each shard to show that it has reached the end.
            if (name.equals(STREAMS)) {
                ScenarioContext.fill(cluster.client().getDatabase("bench").getCollection("marks"), 0, 20, i -> doc());
                pause(90);
            }
            return caughtUp(agent) >= caughtUpBefore + 2;
        });
        record(
                name,
                (System.nanoTime() - began) / 1e9,
                agent.process().cpuSeconds() - own,
                cluster.cpuSeconds() - database);
        runs.add(name + ": peak resident MB", agent.process().peakMegabytes());
    }

    private static long caughtUp(AgentProcess agent) {
        return agent.process()
                .output()
                .lines()
                .filter(line -> line.endsWith("has caught up"))
                .count();
    }

    private static double counted(AgentProcess agent) {
        pause(2000);
        until("the count", 20, () -> agent.metric("mongowatch_writes_total", "orders") > 0);
        return agent.metric("mongowatch_writes_total", "orders");
    }

    private static void closely(String what, Callable<Boolean> condition) {
        Await.until(what, 300, 10, condition);
    }

    private void record(String name, double seconds, double ownCpu, double databaseCpu) {
        List<Double> values = List.of(events / seconds, ownCpu / events * 1e6, databaseCpu / events * 1e6);
        IntStream.range(0, values.size()).forEach(i -> runs.add(name + ": " + MEASURES.get(i), values.get(i)));
    }
}
