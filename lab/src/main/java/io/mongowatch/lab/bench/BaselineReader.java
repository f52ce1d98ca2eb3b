package io.mongowatch.lab.bench;

import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.MongoDatabase;
import io.mongowatch.source.write.changestream.Sampling;
import io.mongowatch.source.write.changestream.StreamCommand;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonTimestamp;
import org.bson.RawBsonDocument;

/** The readers that the agent is compared with. Each runs in a JVM of its own, so that its CPU can be read. */
public final class BaselineReader {
    private BaselineReader() {}

    /** Takes the URI, {@code watch} or {@code raw}, the second to start at and the number of events. Prints its seconds and CPU seconds for the last of two passes. */
    public static void main(String[] args) {
        BsonTimestamp start = new BsonTimestamp(Integer.parseInt(args[2]), 0);
        long events = Long.parseLong(args[3]);
        try (MongoClient client = MongoClients.create(args[0])) {
            LongConsumer read =
                    args[1].equals("watch") ? count -> watch(client, start, count) : count -> raw(client, start, count);
            read.accept(50_000);
            System.out.println("warm");
            long began = System.nanoTime();
            double cpu = cpuSeconds();
            read.accept(events);
            System.out.println((System.nanoTime() - began) / 1e9 + " " + (cpuSeconds() - cpu));
        }
    }

    static double cpuSeconds() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toMillis() / 1000.0;
    }

    /** The baseline: the driver's plain stream through mongos, with default decoding. */
    private static void watch(MongoClient client, BsonTimestamp start, long events) {
        try (MongoCursor<?> cursor = client.watch().startAtOperationTime(start).cursor()) {
            for (long read = 0; read < events; read++) {
                cursor.next();
            }
        }
    }

    /** The agent's own command on each shard, with the events counted and discarded. */
    private static void raw(MongoClient client, BsonTimestamp start, long events) {
        AtomicLong read = new AtomicLong();
        Stream.of("shard1", "shard2")
                .map(shard -> CompletableFuture.runAsync(
                        () -> {
                            try (ClientSession session = client.startSession()) {
                                MongoDatabase admin = client.getDatabase("admin");
                                BsonInt64 id = admin.runCommand(
                                                session,
                                                StreamCommand.open(
                                                        "", shard, start.getValue(), Sampling.NONE, new BsonDocument()),
                                                BsonDocument.class)
                                        .getDocument("cursor")
                                        .getInt64("id");
                                while (read.get() < events) {
                                    read.addAndGet(admin.runCommand(
                                                    session,
                                                    doc(
                                                            "getMore",
                                                            id,
                                                            "collection",
                                                            "$cmd.aggregate",
                                                            "batchSize",
                                                            4000,
                                                            "maxTimeMS",
                                                            20),
                                                    RawBsonDocument.class)
                                            .getDocument("cursor")
                                            .getArray("nextBatch")
                                            .size());
                                }
                            }
                        },
                        task -> new Thread(task).start()))
                .toList()
                .forEach(CompletableFuture::join);
    }
}
