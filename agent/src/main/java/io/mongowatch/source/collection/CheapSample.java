package io.mongowatch.source.collection;

import static io.mongowatch.model.Unit.MIB;
import static io.mongowatch.mongo.Commands.array;
import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.mongo.Commands;
import java.util.ArrayList;
import java.util.List;
import org.bson.BsonDocument;

/** Draws a random sample without making the server scan a large collection. */
public final class CheapSample {
    private static final double SCANNED_BYTES = 16 * MIB;
    /** From 5% of a shard's documents the server stops picking at random and scans them all. */
    private static final double RANDOM_SHARE = 0.04;

    private static final int MAX_DRAWS = 10;

    private CheapSample() {}

    /** An aggregation over about {@code wanted} documents. Where one cheap draw is too small, several are joined. */
    public static BsonDocument aggregate(CollectionStats stats, int wanted, BsonDocument... stages) {
        double bytes = stats.sum(CollectionStats.Part::sizeBytes);
        double documents = stats.documents();
        double largestShard = stats.shards().values().stream()
                .mapToDouble(CollectionStats.Part::documents)
                .max()
                .orElse(0);
        boolean small = bytes <= SCANNED_BYTES && documents <= 25.0 * wanted;
        double total = small ? wanted : Math.min(wanted, SCANNED_BYTES / stats.averageDocumentBytes());
        int size = small ? wanted : (int) Math.max(1, Math.min(total, largestShard * RANDOM_SHARE));
        String collection = stats.namespace().collection();
        BsonDocument draw = doc("$sample", doc("size", size));
        List<BsonDocument> pipeline = new ArrayList<>(List.of(draw));
        for (int draws = 1; draws < MAX_DRAWS && (draws + 0.5) * size <= total; draws++) {
            pipeline.add(doc("$unionWith", doc("coll", collection, "pipeline", array(draw))));
        }
        pipeline.addAll(List.of(stages));
        return Commands.aggregate(collection, pipeline.toArray(BsonDocument[]::new));
    }

    /** An estimate of the storage that such a sample touches. Each document drawn at random lies in a page of its own. */
    static double storedBytes(CollectionStats stats, int wanted) {
        double average = stats.averageDocumentBytes();
        return Math.min(
                stats.sum(CollectionStats.Part::sizeBytes),
                Math.min(wanted, SCANNED_BYTES / average) * Math.max(CollectionStats.PAGE_BYTES, average));
    }
}
