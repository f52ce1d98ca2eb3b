package io.mongowatch.lab.bench;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.WriteConcern;
import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.incident.ScenarioContext;
import java.util.List;
import java.util.Map;
import org.bson.Document;

/**
 * What an agent pulls from disk through a primary's cache of 256 MB, beside 800 MB that the application only adds to.
 */
final class ColdReads {
    private static final int DOCUMENTS = 200_000;
    private static final int WINDOW_SECONDS = 150;

    private ColdReads() {}

    static void run() {
        try (Cluster cluster = Layout.replicaSet()
                .cacheGigabytes(0.25)
                .member(doc("priority", 0, "votes", 0))
                .start()) {
            MongoCollection<Document> archive =
                    cluster.client().getDatabase("bench").getCollection("archive");
            ScenarioContext.fill(archive, 0, DOCUMENTS, i -> doc("_id", i, "pad", "x".repeat(4000)));
            archive.withWriteConcern(new WriteConcern(2)).insertOne(doc());
            cluster.admin(doc("fsync", 1));
            BenchmarkFigures runs = new BenchmarkFigures();
            runs.add("with a secondary, MB a minute", megabytesPerMinute(cluster, archive));
            cluster.members("shard1").get(1).process().close();
            runs.add("without one, MB a minute", megabytesPerMinute(cluster, archive));
            System.out.println("\nCold data read into the primary's cache, from an agent's start");
            runs.print();
        }
    }

    private static double megabytesPerMinute(Cluster cluster, MongoCollection<Document> archive) {
        double before = bytesRead(cluster);
        try (AgentProcess agent = new AgentProcess(Map.of(), "--mongodb.uri=" + cluster.uri(), "--cluster.role=on")) {
            for (int second = 0; second < WINDOW_SECONDS; second++) {
                archive.insertOne(doc());
                pause(1000);
            }
            agent.process().stop();
        }
        return (bytesRead(cluster) - before) / 1e6 * 60 / WINDOW_SECONDS;
    }

    private static double bytesRead(Cluster cluster) {
        return cluster.admin(doc("serverStatus", 1))
                .getEmbedded(List.of("wiredTiger", "cache", "bytes read into cache"), Number.class)
                .doubleValue();
    }
}
