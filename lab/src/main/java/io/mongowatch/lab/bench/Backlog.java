package io.mongowatch.lab.bench;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.incident.ScenarioContext;
import org.bson.Document;

/** Writes that wait in the oplog for a reader. */
final class Backlog {
    private Backlog() {}

    /** A collection spread over the shards. */
    static MongoCollection<Document> collection(Cluster cluster, String name) {
        cluster.admin(doc("shardCollection", "bench." + name, "key", doc("_id", "hashed")));
        return cluster.client().getDatabase("bench").getCollection(name);
    }

    /** Inserts documents of 300 bytes in batches, and then updates each. */
    static void mixed(MongoCollection<Document> collection, int documents) {
        ScenarioContext.fill(collection, 0, documents, i -> doc("_id", i, "n", 0, "pad", "x".repeat(270)));
        storm(collection);
    }

    static void storm(MongoCollection<Document> collection) {
        collection.updateMany(doc(), doc("$inc", doc("n", 1)));
    }

    /**
     * A merged stream gives an event only once every shard has moved past it. The checkpoint keeps its own cost out of
     * the next measurement.
     */
    static void settle(Cluster cluster) {
        nextSecond();
        cluster.admin(doc("appendOplogNote", 1, "data", doc("bench", 1)));
        cluster.primary("config").admin(doc("appendOplogNote", 1, "data", doc("bench", 1)));
        cluster.admin(doc("fsync", 1));
    }

    static int nextSecond() {
        long next = System.currentTimeMillis() / 1000 + 1;
        pause(next * 1000 + 5 - System.currentTimeMillis());
        return (int) next;
    }
}
