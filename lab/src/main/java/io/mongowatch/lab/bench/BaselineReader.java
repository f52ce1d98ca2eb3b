package io.mongowatch.lab.bench;

import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCursor;
import io.mongowatch.lab.cluster.ChildProcess;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.bson.BsonTimestamp;
import org.bson.RawBsonDocument;

/** The readers that the agent is compared with. Each runs in a JVM of its own, so that its CPU can be read. */
public final class BaselineReader {
    private BaselineReader() {}

    static ChildProcess start(String... arguments) {
        return new ChildProcess(
                Stream.concat(
                                Stream.of(
                                        ProcessHandle.current().info().command().orElseThrow(),
                                        "-cp",
                                        System.getProperty("java.class.path"),
                                        BaselineReader.class.getName()),
                                Stream.of(arguments))
                        .toList(),
                Map.of());
    }

    /**
     * Takes a URI, {@code watch}, the second to start at and the number of events, and prints its seconds and CPU
     * seconds for the last of two passes. Or takes the shards' addresses with commas between, {@code discard} and the
     * second to start at.
     */
    public static void main(String[] args) {
        BsonTimestamp start = new BsonTimestamp(Integer.parseInt(args[2]), 0);
        if (args[1].equals("discard")) {
            Stream.of(args[0].split(","))
                    .map(shard ->
                            CompletableFuture.runAsync(() -> discard(shard, start), task -> new Thread(task).start()))
                    .toList()
                    .forEach(CompletableFuture::join);
            return;
        }
        try (MongoClient client = MongoClients.create(args[0])) {
            watch(client, start, 50_000);
            System.out.println("warm");
            long began = System.nanoTime();
            double cpu = cpuSeconds();
            watch(client, start, Long.parseLong(args[3]));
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

    /** Reads one shard's oplog to its end, as raw entries that it does not look at. */
    private static void discard(String address, BsonTimestamp start) {
        try (MongoClient client =
                MongoClients.create("mongodb://" + address + "/?directConnection=true&readConcernLevel=majority")) {
            client.getDatabase("local")
                    .getCollection("oplog.rs", RawBsonDocument.class)
                    .find(doc("ts", doc("$gte", start)))
                    .forEach(entry -> {});
        }
    }
}
