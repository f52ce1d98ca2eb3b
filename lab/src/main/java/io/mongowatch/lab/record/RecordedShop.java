package io.mongowatch.lab.record;

import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.MongoNamespace;
import com.mongodb.MongoWriteException;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.IndexOptions;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.LabException;
import io.mongowatch.lab.cluster.Node;
import java.time.Instant;
import java.util.Date;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.bson.Document;

/** The data and the activity that the recorded replies describe. The agent's tests assert these figures. */
final class RecordedShop {
    private final Cluster cluster;
    private final MongoDatabase shop;
    private final MongoCollection<Document> orders;

    /** Makes 1,000 orders, of which the last 400 move to the second shard, and 60 readings from three sensors. */
    RecordedShop(Cluster cluster) {
        this.cluster = cluster;
        shop = cluster.client().getDatabase("shop");
        orders = shop.getCollection("orders");
        cluster.admin(doc("enableSharding", "shop", "primaryShard", "shard1"));
        cluster.admin(doc("shardCollection", "shop.orders", "key", doc("_id", 1)));
        orders.insertMany(IntStream.range(0, 1000)
                .mapToObj(i -> doc("_id", i, "status", "open"))
                .toList());
        cluster.admin(doc("split", "shop.orders", "middle", doc("_id", 600)));
        cluster.admin(doc("moveChunk", "shop.orders", "find", doc("_id", 600), "to", "shard2", "_waitForDelete", true));
        shop.runCommand(doc("create", "readings", "timeseries", doc("timeField", "at", "metaField", "sensor")));
        shop.getCollection("readings")
                .insertMany(IntStream.range(0, 60)
                        .mapToObj(i -> doc("at", Date.from(Instant.ofEpochSecond(1_700_000_000L + i)), "sensor", i % 3))
                        .toList());
        shop.getCollection("users").createIndex(doc("email", 1), new IndexOptions().unique(true));
        shop.getCollection("users")
                .insertMany(IntStream.range(0, 5)
                        .mapToObj(i -> doc("_id", i, "email", "user" + i, "plan", "free"))
                        .toList());
    }

    /** Inserts, updates, replaces and deletes one cart, then renames the collection and drops it. */
    void makeEachKindOfEvent() {
        MongoCollection<Document> carts = shop.getCollection("carts");
        carts.insertOne(doc("_id", 7, "note", "n".repeat(1000), "coupon", 1));
        carts.updateOne(doc("_id", 7), doc("$set", doc("items", "i".repeat(100)), "$unset", doc("coupon", 1)));
        carts.replaceOne(doc("_id", 7), doc("paid", true));
        carts.deleteOne(doc("_id", 7));
        carts.renameCollection(new MongoNamespace("shop.old_carts"));
        shop.getCollection("old_carts").drop();
    }

    /** Holds an update of many orders on the second shard while the work runs. */
    void whileUpdatingMany(Runnable work) {
        Node shard = cluster.primary("shard2");
        shard.admin(doc(
                "configureFailPoint", "hangDuringBatchUpdate", "mode", "alwaysOn", "data", doc("nss", "shop.orders")));
        CompletableFuture<?> update = CompletableFuture.runAsync(
                () -> orders.updateMany(doc("_id", doc("$gte", 900)), doc("$set", doc("status", "paid"))));
        try {
            work.run();
        } finally {
            shard.failPoint("hangDuringBatchUpdate", false);
        }
        update.join();
    }

    /** An update of all five users that breaks their unique index at the second. */
    void failAnUpdateOfMany() {
        try {
            shop.getCollection("users").updateMany(doc("plan", "free"), doc("$set", doc("email", "same")));
        } catch (MongoWriteException expected) {
            return;
        }
        throw new LabException("the update did not break the unique index");
    }

    /** Three reads that lack the shard key. */
    void readFromEveryShard() {
        for (int i = 0; i < 3; i++) {
            orders.find(doc("status", "lost")).first();
        }
    }
}
