package io.mongowatch.lab.bench;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.UpdateOptions;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.incident.ScenarioContext;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.DoubleSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;

/** What a running agent costs: beside a steady workload, on an idle cluster of many collections, and in memory. */
final class Overhead {
    private static final int WINDOW_MILLIS = 15_000;
    private static final int ROUNDS = 2000;

    /** The first pass of polls and most of the JIT compiler's work are over by then. */
    private static final int SETTLING_MILLIS = 120_000;

    private Overhead() {}

    /** The CPU that one window of the workload took. */
    private record Window(double databaseCpu, double clientCpu, double seconds) {}

    /** Alternates windows with no agent and with one. The client's CPU for the same work shows how the machine's speed drifted. */
    static void steady(int repeats) {
        try (Cluster cluster = Layout.sharded(2).start()) {
            cluster.admin(doc("shardCollection", "bench.orders", "key", doc("_id", "hashed")));
            AtomicInteger next = new AtomicInteger();
            work(cluster, next);
            BenchmarkFigures runs = new BenchmarkFigures();
            for (int i = 0; i < 4 * repeats; i++) {
                Window alone = work(cluster, next);
                try (AgentProcess agent = AgentProcess.watching(cluster, "--cluster.role=on")) {
                    Window watched = work(cluster, next);
                    double ratio = watched.databaseCpu() / alone.databaseCpu();
                    runs.add("database CPU added, %", 100 * (ratio - 1));
                    runs.add(
                            "the same, corrected for drift, %",
                            100 * (ratio * alone.clientCpu() / watched.clientCpu() - 1));
                    runs.add("database CPU alone, % of a core", 100 * alone.databaseCpu() / alone.seconds());
                    runs.add("operations a second", 4 * ROUNDS / alone.seconds());
                    agent.process().stop();
                }
            }
            System.out.println("\nSteady workload");
            runs.print();
        }
    }

    /** Each round is an insert, an update and two reads. */
    private static Window work(Cluster cluster, AtomicInteger next) {
        MongoCollection<Document> orders = cluster.client().getDatabase("bench").getCollection("orders");
        double database = cluster.cpuSeconds();
        double client = BaselineReader.cpuSeconds();
        long start = System.nanoTime();
        for (int round = 0; round < ROUNDS; round++) {
            int id = next.incrementAndGet();
            orders.insertOne(doc("_id", id, "n", 0, "pad", "x".repeat(270)));
            orders.updateOne(doc("_id", id / 2), doc("$inc", doc("n", 1)));
            IntStream.of(id / 3, id / 5)
                    .forEach(key -> orders.find(doc("_id", key)).first());
        }
        return new Window(
                cluster.cpuSeconds() - database,
                BaselineReader.cpuSeconds() - client,
                (System.nanoTime() - start) / 1e9);
    }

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

    /** All that the agent adds to one member. Its clients hold 200 connections, and a write a second keeps the polls at full pace. */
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
        }
    }

    private static double[] percent(DoubleSupplier... clocks) {
        double[] before =
                Stream.of(clocks).mapToDouble(DoubleSupplier::getAsDouble).toArray();
        pause(WINDOW_MILLIS);
        return IntStream.range(0, clocks.length)
                .mapToDouble(i -> (clocks[i].getAsDouble() - before[i]) / WINDOW_MILLIS * 1e5)
                .toArray();
    }

    /** Storms over a million distinct documents, with a 10 MB document rewritten between them. */
    static void memory(int minutes) {
        try (Cluster cluster = Layout.sharded(2).start();
                AgentProcess agent = AgentProcess.watching(cluster)) {
            cluster.admin(doc("shardCollection", "bench.orders", "key", doc("_id", "hashed")));
            MongoDatabase db = cluster.client().getDatabase("bench");
            ScenarioContext.fill(db.getCollection("orders"), 0, 1_000_000, i -> doc("_id", i, "n", 0));
            BenchmarkFigures runs = new BenchmarkFigures();
            long start = System.currentTimeMillis();
            long third = minutes * 20_000L;
            int round = 0;
            for (long elapsed = 0; elapsed < 3 * third; elapsed = System.currentTimeMillis() - start) {
                for (int i = 0; i < 5; i++) {
                    db.getCollection("large")
                            .updateOne(
                                    doc("_id", 1),
                                    doc(
                                            "$set",
                                            doc(
                                                    "list",
                                                    Collections.nCopies(
                                                            50_000, (round * 5 + i) % 10 + "x".repeat(190)))),
                                    new UpdateOptions().upsert(true));
                }
                db.getCollection("orders").updateMany(doc(), doc("$inc", doc("n", 1)));
                round++;
                String part = ", third " + (elapsed / third + 1);
                runs.add("resident MB" + part, agent.process().status("VmRSS") / 1000.0);
                runs.add(
                        "old generation after collection, MB" + part,
                        agent.metric("jvm_memory_used_after_last_gc_bytes", "Tenured") / 1e6);
            }
            until("the stream to catch up", 60, () -> agent.metric("mongowatch_stream_lag_seconds") < 2);
            runs.add("peak resident MB", agent.process().status("VmHWM") / 1000.0);
            runs.add("storms", round);
            runs.add(
                    "updates counted, % of those made",
                    agent.metric("mongowatch_writes_total", "orders", "update") / round / 1e4);
            runs.add("gaps", agent.metric("mongowatch_stream_gaps_total"));
            System.out.println("\nMemory under " + minutes + " minutes of storms and rewrites");
            runs.print();
        }
    }
}
