package io.mongowatch.lab.bench;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.UpdateOptions;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.incident.ScenarioContext;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.bson.Document;

/** An agent on each feed, while all of six shards take rewrites of 10 MB at once, with storms between. */
final class Memory {
    private static final int SHARDS = 6;
    private static final int DOCUMENTS = 200_000;
    private static final int REWRITES = 3;

    private Memory() {}

    static void run(int minutes) {
        try (Cluster cluster = Layout.sharded(SHARDS).cacheGigabytes(1).start();
                AgentProcess streams = AgentProcess.watching(cluster, "--cluster.role=on");
                AgentProcess oplog = AgentProcess.watching(cluster, "--cluster.role=on", "--stream.mode=oplog")) {
            Map<String, AgentProcess> agents = new TreeMap<>(Map.of("change streams", streams, "oplog", oplog));
            MongoCollection<Document> orders = Backlog.collection(cluster, "orders");
            ScenarioContext.fill(orders, 0, DOCUMENTS, i -> doc("_id", i, "n", 0));
            IntStream.rangeClosed(1, SHARDS)
                    .forEach(shard ->
                            cluster.admin(doc("enableSharding", "large" + shard, "primaryShard", "shard" + shard)));
            BenchmarkFigures runs = new BenchmarkFigures();
            long start = System.currentTimeMillis();
            long third = minutes * 20_000L;
            int round = 0;
            for (long elapsed = 0; elapsed < 3 * third; elapsed = System.currentTimeMillis() - start) {
                // Frozen for a moment, the agents find a backlog on every shard at once.
                agents.values().forEach(agent -> agent.process().signal("STOP"));
                rewrite(cluster, round++);
                agents.values().forEach(agent -> agent.process().signal("CONT"));
                Backlog.storm(orders);
                String part = ": resident MB, third " + (elapsed / third + 1);
                agents.forEach(
                        (name, agent) -> runs.add(name + part, agent.process().status("VmRSS") * 1024 / 1e6));
            }
            pause(5000);
            runs.add("rounds", round);
            for (Map.Entry<String, AgentProcess> each : agents.entrySet()) {
                AgentProcess agent = each.getValue();
                until("the feed to catch up", 60, () -> agent.metric("mongowatch_stream_lag_seconds") < 2 * SHARDS);
                runs.add(each.getKey() + ": peak resident MB", agent.process().peakMegabytes());
                runs.add(
                        each.getKey() + ": updates counted, % of those made",
                        100 * agent.metric("mongowatch_writes_total", "orders", "update") / round / DOCUMENTS);
                runs.add(each.getKey() + ": gaps", agent.metric("mongowatch_stream_gaps_total"));
            }
            System.out.println("\nMemory under " + minutes + " minutes of rewrites and storms on six shards");
            runs.print();
        }
    }

    private static void rewrite(Cluster cluster, int round) {
        IntStream.rangeClosed(1, SHARDS).parallel().forEach(shard -> {
            for (int i = 0; i < REWRITES; i++) {
                cluster.client()
                        .getDatabase("large" + shard)
                        .getCollection("lists")
                        .updateOne(
                                doc("_id", 1),
                                doc(
                                        "$set",
                                        doc(
                                                "list",
                                                Collections.nCopies(
                                                        5000, (round * REWRITES + i) % 10 + "x".repeat(1990)))),
                                new UpdateOptions().upsert(true));
            }
        });
    }
}
