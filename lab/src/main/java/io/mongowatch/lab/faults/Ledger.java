package io.mongowatch.lab.faults;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.MongoException;
import com.mongodb.ReadConcern;
import com.mongodb.WriteConcern;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.InsertManyOptions;
import io.mongowatch.lab.cluster.Await;
import io.mongowatch.lab.cluster.Cluster;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.bson.Document;

/**
 * The load: numbered inserts over both shards, which go on through any error, and a full document that keeps being
 * updated.
 */
final class Ledger implements AutoCloseable {
    static final String NAME = "ledger";

    /** The kind of finding that the full document calls for, from the first fault to the last. */
    static final String PLANTED = "large_document";

    private static final int REST_MILLIS = 20;

    private final MongoCollection<Document> entries;
    private final MongoCollection<Document> full;
    private final ScheduledExecutorService writer = Executors.newSingleThreadScheduledExecutor();
    private volatile boolean held;
    private int next;
    private int lowest = -1;

    Ledger(Cluster cluster) {
        cluster.admin(doc("enableSharding", "shop", "primaryShard", "shard1"));
        cluster.admin(doc("shardCollection", "shop." + NAME, "key", doc("_id", "hashed")));
        entries = cluster.client().getDatabase("shop").getCollection(NAME);
        full = cluster.client().getDatabase("shop").getCollection("archive");
        entries.insertOne(doc("_id", -1));
        full.insertOne(doc("_id", 1, "views", 0, "text", "x".repeat(16_000_000)));
        held = true;
        writer.scheduleWithFixedDelay(this::write, 0, REST_MILLIS, TimeUnit.MILLISECONDS);
    }

    private void write() {
        if (held) {
            return;
        }
        try {
            entries.insertOne(doc("_id", ++next));
            if (next % 2000 == 0) {
                full.updateOne(doc("_id", 1), doc("$inc", doc("views", 1)));
            }
        } catch (MongoException e) {
            pause(200);
        }
    }

    void go() {
        held = false;
    }

    /**
     * Stops the load, and returns how many inserts are majority-committed. One whose reply was lost is among them if it
     * took effect.
     */
    long hold() {
        held = true;
        Await.io(() -> writer.submit(() -> {}).get());
        AtomicLong count = new AtomicLong();
        until("the ledger to be counted", 120, () -> {
            count.set(entries.withReadConcern(ReadConcern.MAJORITY).countDocuments());
            return count.get() == entries.countDocuments();
        });
        return count.get();
    }

    /** Inserts that only the primaries acknowledge. Those on a shard without a majority may be rolled back. */
    void writeWithoutMajority() {
        entries.withWriteConcern(WriteConcern.W1.withJournal(true))
                .insertMany(
                        Stream.generate(() -> doc("_id", --lowest)).limit(20).toList(),
                        new InsertManyOptions().ordered(false));
    }

    @Override
    public void close() {
        writer.shutdownNow();
    }
}
