package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.MongoException;
import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.incident.ScenarioContext;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import org.bson.Document;

/** What several end-to-end tests need. */
final class Fixtures {
    private Fixtures() {}

    static MongoCollection<Document> collection(Cluster cluster, String database, String name) {
        return cluster.client().getDatabase(database).getCollection(name);
    }

    static MongoCollection<Document> hashed(Cluster cluster, String database, String name) {
        cluster.admin(doc("shardCollection", database + "." + name, "key", doc("_id", "hashed")));
        return collection(cluster, database, name);
    }

    /** Of two shards, the one that is not a database's home. */
    static String awayShard(Cluster cluster, String database) {
        String home = collection(cluster, "config", "databases")
                .find(doc("_id", database))
                .first()
                .getString("primary");
        return home.equals("shard1") ? "shard2" : "shard1";
    }

    static void insert(MongoCollection<Document> collection, int count) {
        ScenarioContext.fill(collection, 0, count, i -> doc("n", i));
    }

    /** What the API says of one collection; empty if the agent does not know it yet. */
    static JsonObject described(AgentProcess agent, String namespace) {
        return Http.objects(new JsonObject(agent.get("/api/v1/collections?namespace=" + namespace)), "collections")
                .stream()
                .findFirst()
                .orElseGet(JsonObject::new);
    }

    static double inserts(AgentProcess agent, String collection) {
        return agent.metric("mongowatch_writes_total", "collection=\"" + collection + "\"", "op=\"insert\"");
    }

    static void awaitInserts(AgentProcess agent, String collection, double count) {
        try {
            until(count + " inserts", 45, () -> inserts(agent, collection) >= count);
        } finally {
            assertThat(inserts(agent, collection)).as(agent.process().output()).isEqualTo(count);
        }
    }

    static JsonObject awaitFinding(AgentProcess agent, String kind) {
        until(
                "a finding of " + kind,
                90,
                () -> agent.findings().stream()
                        .anyMatch(finding -> finding.getString("kind").equals(kind)));
        return agent.findings().stream()
                .filter(finding -> finding.getString("kind").equals(kind))
                .findFirst()
                .orElseThrow();
    }

    /** A check's report, which follows the progress that it prints on standard error. */
    static String report(ChildProcess check, String start) {
        check.exitCode();
        assertThat(check.output()).contains(start);
        return check.output().substring(check.output().indexOf(start));
    }

    /** The server's cursors, idle or in use, that agents have opened for streams. */
    static List<Document> streamCursors(Cluster cluster) {
        return cluster.client()
                .getDatabase("admin")
                .aggregate(List.of(
                        doc("$currentOp", doc("allUsers", true, "idleCursors", true)),
                        doc("$match", doc("cursor.originatingCommand.comment.mongowatch", doc("$exists", true)))))
                .into(new ArrayList<>());
    }

    /** Repeats a write in the background, through any error, until it is closed. */
    static AutoCloseable repeating(int millis, IntConsumer write) {
        ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
        AtomicInteger turn = new AtomicInteger();
        timer.scheduleWithFixedDelay(
                () -> {
                    try {
                        write.accept(turn.getAndIncrement());
                    } catch (MongoException e) {
                        // The test is breaking the cluster.
                    }
                },
                0,
                millis,
                TimeUnit.MILLISECONDS);
        return () -> {
            timer.shutdown();
            timer.awaitTermination(60, TimeUnit.SECONDS);
        };
    }

    static AutoCloseable growing(MongoCollection<Document> collection, Object key, String field, String mapKey) {
        return growing(collection, key, field, mapKey, 1_500_000);
    }

    /** Grows one document under a key and through map keys that are user data. */
    static AutoCloseable growing(
            MongoCollection<Document> collection, Object key, String field, String mapKey, int fromBytes) {
        collection.insertOne(doc("_id", key, field, doc("filler", "x".repeat(fromBytes))));
        return repeating(
                500,
                turn -> collection.updateOne(
                        doc("_id", doc("$eq", key)),
                        doc("$set", doc(field + "." + mapKey + ".k" + turn, mapKey.repeat(2000 / mapKey.length())))));
    }
}
