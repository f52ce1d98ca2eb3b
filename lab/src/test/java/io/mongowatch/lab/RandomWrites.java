package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.MongoException;
import com.mongodb.MongoNamespace;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.RenameCollectionOptions;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.incident.ScenarioContext;
import io.mongowatch.model.Key;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.bson.BsonDateTime;
import org.bson.Document;
import org.bson.types.Decimal128;
import org.bson.types.MinKey;
import org.bson.types.ObjectId;

/** Every kind of write, in an order that a seed chooses. It needs two shards, and goes on through any error. */
final class RandomWrites {
    private static final int KEYS = 60;

    private final Cluster cluster;
    private final Random random;
    private final MongoDatabase db;
    private final MongoCollection<Document> orders;
    private final String awayShard;
    private int fresh = KEYS;

    /** The collection {@code orders} is sharded on {@code region}, with regions under 5 on one shard. */
    RandomWrites(Cluster cluster, String database, long seed) {
        this.cluster = cluster;
        random = new Random(seed);
        db = cluster.client().getDatabase(database);
        orders = db.getCollection("orders");
        cluster.admin(doc("shardCollection", database + ".orders", "key", doc("region", 1)));
        cluster.admin(doc("split", database + ".orders", "middle", doc("region", 5)));
        awayShard = Fixtures.awayShard(cluster, database);
        move(awayShard);
        Stream.of("capped", "plain")
                .forEach(name -> db.runCommand(
                        name.equals("capped")
                                ? doc("create", name, "capped", true, "size", 4096, "max", 3)
                                : doc("create", name)));
        db.runCommand(doc("create", "readings", "timeseries", doc("timeField", "at")));
        ScenarioContext.fill(orders, 0, KEYS, this::document);
    }

    void moveHomeAndBack() {
        move(awayShard.equals("shard1") ? "shard2" : "shard1");
        move(awayShard);
    }

    private void move(String shard) {
        cluster.admin(doc(
                "moveChunk",
                orders.getNamespace().getFullName(),
                "find",
                doc("region", 5),
                "to",
                shard,
                "_waitForDelete",
                true));
    }

    void run(int steps) {
        for (int i = 0; i < steps; i++) {
            try {
                step();
            } catch (MongoException e) {
                // A failover, or a write that does not fit the document.
            }
        }
    }

    private void step() {
        switch (random.nextInt(20)) {
            case 0 -> orders.insertOne(document(fresh++));
            case 1 ->
                orders.insertMany(Stream.generate(() -> document(fresh++))
                        .limit(1 + random.nextInt(30))
                        .toList());
            case 2 -> orders.replaceOne(key(7), document(7));
            case 3 -> orders.findOneAndUpdate(key(), change());
            case 4 -> orders.updateMany(doc("n", random.nextInt(5)), change());
            case 5 -> orders.deleteOne(key(KEYS + random.nextInt(fresh - KEYS + 1)));
            case 6 -> orders.deleteMany(doc("_id", doc("$gte", KEYS), "n", doc("$lt", random.nextInt(5))));
            case 7, 8 -> transaction();
            case 9 ->
                orders.updateOne(
                        key(),
                        List.of(doc("$set", doc("list", doc("$slice", List.of("$list", 1 + random.nextInt(3)))))));
            case 10 -> moveDocument();
            case 11 -> elsewhere();
            default -> orders.updateOne(key(), change());
        }
    }

    private Document key() {
        return key(random.nextInt(KEYS));
    }

    private static Document key(int id) {
        return doc("region", id % 10, "_id", id);
    }

    private Document document(int id) {
        return key(id).append("n", random.nextInt(5))
                .append("list", List.of(text(), text(), doc("x", 1)))
                .append("map", doc("a", doc("b", text())))
                .append("pad", "x".repeat(400));
    }

    private String text() {
        return "é😀v".repeat(random.nextInt(30));
    }

    private Document change() {
        Object value = List.of(
                        text(),
                        1,
                        2L,
                        0.5,
                        true,
                        new BsonDateTime(7),
                        new ObjectId(new byte[12]),
                        new byte[9],
                        doc("deep", List.of(1, text())),
                        Pattern.compile("a.b"),
                        new Decimal128(3),
                        new MinKey())
                .get(random.nextInt(12));
        return switch (random.nextInt(10)) {
            case 0 -> doc("$push", doc("list", value));
            case 1 -> doc("$push", doc("list", doc("$each", List.of(value, value, text()))), "$inc", doc("turns", 1));
            case 2 -> doc("$pop", doc("list", random.nextBoolean() ? 1 : -1));
            case 3 -> doc("$unset", doc("map.k" + random.nextInt(4), 1, "turns", 1), "$set", doc("seen", value));
            case 4 -> doc("$set", doc("list.2.x", value));
            case 5 -> doc("$rename", doc("seen", "map.a.seen"));
            case 6 -> doc("$set", doc("map." + "名".repeat(150 + random.nextInt(100)), value));
            case 7 -> doc("$inc", doc("turns", 1));
            default -> doc("$set", doc("map.k" + random.nextInt(4), value, "s", value, "map.a.u", text()));
        };
    }

    /** Most reach both shards, and so are prepared. Some are aborted. */
    void transaction() {
        try (ClientSession session = cluster.client().startSession()) {
            session.startTransaction();
            for (int left = 1 + random.nextInt(14); left > 0; left--) {
                orders.insertOne(session, document(fresh++));
                orders.updateOne(session, key(), doc("$inc", doc("turns", 1)));
            }
            if (random.nextInt(5) == 0) {
                session.abortTransaction();
            } else {
                session.commitTransaction();
            }
        }
    }

    /** A new shard key on another shard is a delete and an insert. */
    private void moveDocument() {
        int id = fresh++;
        orders.insertOne(document(id));
        orders.updateOne(key(id), doc("$set", doc("region", (id + 5) % 10)));
    }

    private void elsewhere() {
        MongoCollection<Document> scratch = db.getCollection("scratch");
        switch (random.nextInt(8)) {
            case 0 -> db.getCollection("capped").insertMany(List.of(doc(), doc()));
            case 1 -> db.getCollection("plain").insertOne(doc("_id", fresh++ + "k".repeat(Key.MAX_BYTES)));
            case 2 ->
                db.getCollection("readings")
                        .insertOne(doc("at", new BsonDateTime(System.currentTimeMillis()), "v", fresh));
            case 3 ->
                Stream.of(cluster.client().getDatabase("ignored").getCollection("c"), db.getCollection("tmp_1"))
                        .forEach(each -> each.insertOne(doc()));
            case 4 -> scratch.drop();
            case 5 ->
                scratch.renameCollection(
                        new MongoNamespace(db.getName(), "renamed"), new RenameCollectionOptions().dropTarget(true));
            case 6 ->
                db.getCollection("plain")
                        .aggregate(List.of(
                                doc("$project", doc("_id", 0, "n", doc("$literal", 1))), doc("$out", "renamed")))
                        .toCollection();
            default -> scratch.insertOne(doc());
        }
    }

    /** Writes a last document on each shard, after which a feed has had everything. */
    void finish(List<FeedTap> taps) {
        List<Document> marks = List.of(doc("region", 0, "_id", "end"), doc("region", 9, "_id", "end too"));
        orders.insertMany(marks);
        taps.forEach(tap -> until(
                "the last writes",
                90,
                () -> tap.writesTo(orders.getNamespace().getFullName()).stream()
                                .filter(write -> write.key().json().contains("\"end"))
                                .count()
                        >= 2));
    }
}
