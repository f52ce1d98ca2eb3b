package io.mongowatch.lab.bench;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.source.load.OperationSampler;
import java.util.List;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.bson.Document;
import org.bson.RawBsonDocument;

/** What each command of the load source costs a member, when it is idle and when a thousand writes wait on it. */
final class SamplingCost {
    private static final int WAITING = 1000;
    private static final int PART_MILLIS = 2000;

    private SamplingCost() {}

    static void run(int repeats) {
        try (Cluster cluster = Layout.replicaSet().diagnosticData().start();
                MongoClient crowd = MongoClients.create(cluster.rootUri("crowd") + "&maxPoolSize=0&maxConnecting=50")) {
            MongoCollection<Document> items = crowd.getDatabase("bench").getCollection("items");
            items.insertOne(doc("_id", 0));
            BenchmarkFigures runs = new BenchmarkFigures();
            measure(cluster, "idle", repeats, runs);
            cluster.admin(doc("fsync", 1, "lock", true));
            List<Thread> writers = IntStream.range(0, WAITING)
                    .mapToObj(i -> new Thread(() -> items.updateOne(doc("_id", i), doc("$inc", doc("count", 1)))))
                    .toList();
            writers.forEach(Thread::start);
            until(
                    "the writes to wait",
                    120,
                    () -> cluster.admin(doc("currentOp", 1, "appName", "crowd", "active", true))
                                    .getList("inprog", Document.class)
                                    .size()
                            >= WAITING);
            measure(cluster, WAITING + " active", repeats, runs);
            cluster.admin(doc("fsyncUnlock", 1));
            until("the writes to end", 120, () -> writers.stream().noneMatch(Thread::isAlive));
            System.out.println("\nServer CPU for one command of the load source, ms");
            runs.print();
        }
    }

    /** What the server uses by itself in as long a time is taken off. */
    private static void measure(Cluster cluster, String state, int repeats, BenchmarkFigures runs) {
        MongoDatabase admin = cluster.client().getDatabase("admin");
        List<BsonDocument> commands = List.of(
                OperationSampler.ACTIVE.command(),
                doc("getDiagnosticData", 1).toBsonDocument(),
                doc("top", 1).toBsonDocument());
        for (int i = 0; i < repeats; i++) {
            double start = cluster.countedCpuSeconds();
            pause(PART_MILLIS);
            double byItself = cluster.countedCpuSeconds() - start;
            for (BsonDocument command : commands) {
                double before = cluster.countedCpuSeconds();
                int sent = 0;
                for (long end = System.nanoTime() + PART_MILLIS * 1_000_000L; System.nanoTime() < end; sent++) {
                    admin.runCommand(command, RawBsonDocument.class);
                }
                runs.add(
                        command.getFirstKey() + ", " + state,
                        1000 * (cluster.countedCpuSeconds() - before - byItself) / sent);
            }
        }
    }
}
