package io.mongowatch.lab.bench;

import static io.mongowatch.lab.cluster.Documents.doc;

import io.mongowatch.parse.Reply;
import io.mongowatch.parse.sharding.ChunkTable;
import java.util.List;
import java.util.stream.IntStream;
import org.bson.BsonTimestamp;

/** Times the agent's work at a usual size and at ten times it, on generated replies. */
final class Scaling {
    private static final int SHARDS = 10;
    private static final int SECONDS_FED = 20;

    private Scaling() {}

    static void run(int repeats) {
        BenchmarkFigures runs = new BenchmarkFigures();
        for (int i = -1; i < repeats; i++) {
            BenchmarkFigures kept = i < 0 ? new BenchmarkFigures() : runs;
            IntStream.of(10_000, 100_000).forEach(count -> chunks(count, kept));
            IntStream.of(10, 100).forEach(shards -> seconds(shards, 200, 500, kept));
            IntStream.of(200, 2000).forEach(collections -> seconds(2, collections, 4000, kept));
        }
        System.out.println("\nGrowth, on generated replies");
        runs.print();
    }

    private static Reply chunk(int from, int to, int version) {
        return new Reply(SimulatedCluster.raw(doc(
                "min",
                doc("_id", from),
                "max",
                doc("_id", to),
                "shard",
                "shard" + version % SHARDS,
                "lastmod",
                new BsonTimestamp(1, version))));
    }

    private static void chunks(int count, BenchmarkFigures runs) {
        List<Reply> replies = IntStream.range(0, count)
                .mapToObj(i -> chunk(i * 10, i * 10 + 10, i))
                .toList();
        SimulatedCluster cluster = new SimulatedCluster(SHARDS, 1);
        ChunkTable table = new ChunkTable();
        runs.add("load " + count + " chunks, ms", millis(() -> {
            replies.forEach(table::add);
            cluster.route(table.chunks());
        }));
        runs.add("no change among " + count + " chunks, ms", millis(() -> cluster.route(table.chunks())));
        runs.add("one split among " + count + " chunks, ms", millis(() -> {
            table.add(chunk(50, 55, count));
            table.add(chunk(55, 60, count + 1));
            cluster.route(table.chunks());
        }));
    }

    private static void seconds(int shards, int collections, int updatesPerShard, BenchmarkFigures runs) {
        SimulatedCluster cluster = new SimulatedCluster(shards, collections);
        runs.add(
                "one second of %d shards, %d collections and %d updates a shard, ms"
                        .formatted(shards, collections, updatesPerShard),
                IntStream.range(0, SECONDS_FED)
                        .mapToDouble(i -> millis(cluster.nextSecond(updatesPerShard)))
                        .average()
                        .orElseThrow());
    }

    private static double millis(Runnable work) {
        long start = System.nanoTime();
        work.run();
        return (System.nanoTime() - start) / 1e6;
    }
}
