package io.mongowatch.lab.bench;

import static io.mongowatch.lab.cluster.Docs.doc;
import static io.mongowatch.model.Unit.MIB;
import static java.util.Objects.requireNonNull;

import io.mongowatch.detect.Detectors;
import io.mongowatch.engine.Engine;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Role;
import io.mongowatch.model.ShardedCollection;
import io.mongowatch.model.ShardingMap;
import io.mongowatch.model.Topology;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.Writes;
import io.mongowatch.mongo.Reply;
import io.mongowatch.source.ChunkTable;
import io.mongowatch.source.EventBatch;
import io.mongowatch.source.Sampling;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.bson.BsonDateTime;
import org.bson.BsonTimestamp;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;
import org.bson.types.ObjectId;

/** Feeds generated replies through the real parsers and engine, at sizes that no one machine can run as servers. */
final class Scaling {
    private static final Namespace ORDERS = new Namespace("bench", "orders");
    private static final int EVENTS_PER_SHARD = 500;
    private static final int SECONDS_FED = 40;

    private Scaling() {}

    static void run(int repeats) {
        Runs runs = new Runs();
        for (int i = -2; i < repeats; i++) {
            Runs kept = i < 0 ? new Runs() : runs;
            IntStream.of(10_000, 100_000).forEach(count -> chunks(count, kept));
            IntStream.of(10, 100).forEach(count -> shards(count, kept));
        }
        System.out.println("\nGrowth, on generated replies");
        runs.print();
    }

    private static Reply chunk(int from, int to, int version) {
        return new Reply(new RawBsonDocument(
                doc(
                                "min",
                                doc("k", from),
                                "max",
                                doc("k", to),
                                "shard",
                                "shard" + from % 7,
                                "lastmod",
                                new BsonTimestamp(1, version))
                        .toBsonDocument(),
                new BsonDocumentCodec()));
    }

    private static void chunks(int count, Runs runs) {
        List<Reply> replies = IntStream.range(0, count)
                .mapToObj(i -> chunk(i * 10, i * 10 + 10, i))
                .toList();
        ChunkTable table = new ChunkTable();
        runs.add("load " + count + " chunks, ms", millis(() -> {
            replies.forEach(table::add);
            table.chunks();
        }));
        runs.add("one split among " + count + " chunks, ms", millis(() -> {
            table.add(chunk(50, 55, count));
            table.add(chunk(55, 60, count + 1));
            table.chunks();
        }));
    }

    private static void shards(int count, Runs runs) {
        long start = System.currentTimeMillis();
        Engine engine =
                new Engine("bench", false, Detectors.ALL, new Inventory(), () -> Tuning.DEFAULT, probe -> {}, start);
        List<String> names =
                IntStream.range(0, count).mapToObj(i -> "shard" + i).toList();
        engine.assume(new Role(true, "bench"), start);
        engine.observe(
                new Topology(
                        Topology.Kind.SHARDED,
                        "8.0",
                        names.stream()
                                .map(name -> new Topology.Shard(name, List.of(), Set.of(), false))
                                .toList()),
                start);
        engine.observe(
                new ShardingMap(Map.of(
                        ORDERS,
                        new ShardedCollection(
                                ORDERS,
                                List.of("_id"),
                                "_id",
                                128 * MIB,
                                true,
                                List.of(),
                                Map.of(),
                                List.of(),
                                List.of()))),
                start);
        double total = 0;
        for (int second = 1; second <= SECONDS_FED; second++) {
            long now = start + second * 1000L;
            RawBsonDocument reply = new RawBsonDocument(
                    doc(
                                    "cursor",
                                    doc(
                                            "nextBatch",
                                            IntStream.range(0, EVENTS_PER_SHARD)
                                                    .mapToObj(i -> doc(
                                                            "o",
                                                            "update",
                                                            "ns",
                                                            doc("db", "bench", "coll", "orders"),
                                                            "k",
                                                            doc("_id", new ObjectId()),
                                                            "t",
                                                            new BsonTimestamp((int) (now / 1000), i),
                                                            "w",
                                                            new BsonDateTime(now),
                                                            "u",
                                                            doc("n", 1, "f", List.of(List.of("n", 12)))))
                                                    .toList()))
                            .toBsonDocument(),
                    new BsonDocumentCodec());
            total += millis(() -> {
                names.forEach(shard -> engine.observe(
                        new Writes(
                                shard,
                                shard,
                                EventBatch.parse(reply, Sampling.NONE, 0).events().stream()
                                        .map(event -> requireNonNull(event.write()))
                                        .toList(),
                                now,
                                0,
                                1),
                        now));
                engine.tick(now, 0);
            });
        }
        runs.add("one second of " + count + " shards at " + EVENTS_PER_SHARD + " events each, ms", total / SECONDS_FED);
    }

    private static double millis(Runnable work) {
        long start = System.nanoTime();
        work.run();
        return (System.nanoTime() - start) / 1e6;
    }
}
