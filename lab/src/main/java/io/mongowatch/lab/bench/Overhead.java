package io.mongowatch.lab.bench;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.DoubleSupplier;
import java.util.function.ToDoubleBiFunction;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;

/** What a running agent costs a cluster that is nearly idle. */
final class Overhead {
    private static final int WINDOW_MILLIS = 15_000;

    /** The first pass of polls and most of the JIT compiler's work are over by then. */
    private static final int SETTLING_MILLIS = 120_000;

    private Overhead() {}

    static void idle(int repeats) {
        try (Cluster cluster = Layout.sharded(2).start()) {
            int made = 0;
            for (int collections : List.of(200, 2000)) {
                IntStream.range(made, collections)
                        .parallel()
                        .forEach(i -> cluster.client()
                                .getDatabase("db" + i % 10)
                                .getCollection("c" + i)
                                .insertOne(doc()));
                made = collections;
                cluster.admin(doc("fsync", 1));
                BenchmarkFigures runs = new BenchmarkFigures();

                long launched = System.nanoTime();
                try (AgentProcess agent = new AgentProcess(Map.of("MONGODB_URI", cluster.uri()), "--cluster.role=on")) {
                    runs.add("start to ready, s", (System.nanoTime() - launched) / 1e9);
                    agent.awaitSight();
                    runs.add("agent while it starts up, % of a core", percent(agent.process()::cpuSeconds)[0]);
                    pause(SETTLING_MILLIS - WINDOW_MILLIS);
                    for (int i = 0; i < repeats; i++) {
                        double[] used = percent(cluster::cpuSeconds, agent.process()::cpuSeconds);
                        runs.add("servers with the agent, % of a core", used[0]);
                        runs.add("agent, % of a core", used[1]);
                    }
                    agent.process().stop();
                    IntStream.range(0, repeats)
                            .forEach(i -> runs.add("servers alone, % of a core", percent(cluster::cpuSeconds)[0]));
                    agent.process().startAgain();
                    agent.awaitReady();
                    agent.awaitSight();
                    IntStream.range(0, collections)
                            .parallel()
                            .forEach(i -> cluster.client()
                                    .getDatabase("db" + i % 10)
                                    .getCollection("c" + i)
                                    .insertOne(doc()));
                    until("every write", 60, () -> agent.metric("mongowatch_writes_total") == collections);
                    for (int i = 0; i < 20; i++) {
                        long began = System.nanoTime();
                        String scrape = agent.get("/metrics");
                        runs.add("scrape, ms", (System.nanoTime() - began) / 1e6);
                        runs.add("series", (double) scrape.lines()
                                .filter(line -> !line.startsWith("#"))
                                .count());
                    }
                    agent.process().stop();
                }
                System.out.println("\nIdle cluster of " + collections + " collections");
                runs.print();
            }
        }
    }

    /**
     * All that the agent adds to one member. Its clients hold 200 connections, and a write a second keeps the polls at
     * full pace.
     */
    static void polls(int repeats) {
        try (Cluster cluster = Layout.sharded(1).start();
                MongoClient pool = MongoClients.create(
                        "mongodb://" + cluster.primary("shard1").address()
                                + "/?directConnection=true&minPoolSize=200&maxPoolSize=200");
                AgentProcess agent = AgentProcess.watching(cluster, "--cluster.role=on")) {
            MongoCollection<Document> orders =
                    cluster.client().getDatabase("bench").getCollection("orders");
            ScheduledExecutorService writer = Executors.newSingleThreadScheduledExecutor();
            writer.scheduleAtFixedRate(() -> orders.insertOne(doc()), 0, 1, TimeUnit.SECONDS);
            pool.getDatabase("admin").runCommand(doc("ping", 1));
            DoubleSupplier member = cluster.primary("shard1").process()::cpuSeconds;
            pause(WINDOW_MILLIS);
            String costs = costsOverAMinute(agent);
            BenchmarkFigures runs = new BenchmarkFigures();
            for (int i = 0; i < repeats; i++) {
                agent.awaitSight();
                pause(WINDOW_MILLIS);
                double watched = percent(member)[0];
                agent.process().stop();
                double alone = percent(member)[0];
                runs.add("a member alone, % of a core", alone);
                runs.add("added by the agent, % of a core", watched - alone);
                agent.process().startAgain();
                agent.awaitReady();
            }
            writer.shutdown();
            System.out.println("\nPolls and an idle stream");
            runs.print();
            System.out.println(costs);
        }
    }

    /** A table of what each reader asks, by the agent's own metrics. */
    private static String costsOverAMinute(AgentProcess agent) {
        String before = agent.get("/metrics");
        pause(60_000);
        String after = agent.get("/metrics");
        ToDoubleBiFunction<String, String> rise = (metric, reader) -> {
            double first = AgentProcess.sumOf(before, "mongowatch_reader_" + metric, reader);
            return AgentProcess.sumOf(after, "mongowatch_reader_" + metric, reader) - (Double.isNaN(first) ? 0 : first);
        };
        return Pattern.compile("reader=\"\\w+\"")
                .matcher(after)
                .results()
                .map(MatchResult::group)
                .distinct()
                .filter(reader -> rise.applyAsDouble("commands_total", reader) > 0)
                .sorted(Comparator.comparingDouble(reader -> -rise.applyAsDouble("wait_seconds_total", reader)))
                .map(reader -> "| `%s` | %.0f | %.0f | %.0f |"
                        .formatted(
                                reader.split("\"", -1)[1],
                                rise.applyAsDouble("commands_total", reader),
                                1000 * rise.applyAsDouble("wait_seconds_total", reader),
                                rise.applyAsDouble("reply_bytes_total", reader) / 1024))
                .collect(Collectors.joining(
                        "\n", "\n| Reader | Commands a minute | Wait, ms | Replies, KiB |\n|---|---|---|---|\n", ""));
    }

    private static double[] percent(DoubleSupplier... clocks) {
        double[] before =
                Stream.of(clocks).mapToDouble(DoubleSupplier::getAsDouble).toArray();
        pause(WINDOW_MILLIS);
        return IntStream.range(0, clocks.length)
                .mapToDouble(i -> (clocks[i].getAsDouble() - before[i]) / WINDOW_MILLIS * 1e5)
                .toArray();
    }
}
