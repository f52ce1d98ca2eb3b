package io.mongowatch.source.collection;

import static io.mongowatch.model.Unit.MIB;
import static io.mongowatch.mongo.Commands.array;
import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.DocumentId;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.mongo.Commands;
import io.mongowatch.parse.Reply;
import io.mongowatch.source.CollectionReads;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/** Reads some of a collection's documents, without making the server scan a large one. */
public final class CheapSample {
    private static final double SCANNED_BYTES = 16 * MIB;
    /** From 5% of a shard's documents the server stops picking at random and scans them all. */
    private static final double RANDOM_SHARE = 0.04;

    private static final int MAX_DRAWS = 10;

    /** To find one document at random in cold data, the server was measured to read up to this many pages. */
    private static final int PAGES_PER_DRAWN_DOCUMENT = 6;

    private static final double WHOLE_BYTES = 8.0 * MIB;
    private static final int WHOLE_DOCUMENTS = 25_000;

    /** A sample of so few documents would read them all anyway. */
    private static final int FEW_DOCUMENTS = 100;

    /** A whole read stops here, in case the collection has grown since its statistics were read. */
    static final int WHOLE_LIMIT = 2 * WHOLE_DOCUMENTS;

    private CheapSample() {}

    static boolean isSmall(CollectionStats stats) {
        return stats.documents() <= WHOLE_DOCUMENTS
                && stats.dataBytes() <= (stats.documents() <= FEW_DOCUMENTS ? DocumentId.LIMIT_BYTES : WHOLE_BYTES);
    }

    /** Runs stages over all of a small collection, or over a sample of a larger one, and gives their one row. */
    static Future<Reply> wholeOrDraw(
            CollectionReads.BulkRead read, CollectionStats stats, int wanted, List<BsonDocument> stages) {
        if (!isSmall(stats)) {
            return draw(read, stats, wanted, stages);
        }
        List<BsonDocument> pipeline = Stream.concat(Stream.of(doc("$limit", WHOLE_LIMIT)), stages.stream())
                .toList();
        return read.list(Aggregation.on(stats.namespace(), pipeline), rows -> stats.dataBytes())
                .map(Reply::first);
    }

    /** Runs stages over a random sample, and gives their one row. */
    static Future<Reply> draw(
            CollectionReads.BulkRead read, CollectionStats stats, int wanted, List<BsonDocument> stages) {
        BsonDocument command = aggregate(stats, wanted, stages.toArray(BsonDocument[]::new));
        return read.list(command, rows -> storedBytes(stats, wanted)).map(Reply::first);
    }

    /** An aggregation over about {@code wanted} documents. Where one cheap draw is too small, several are joined. */
    public static BsonDocument aggregate(CollectionStats stats, int wanted, BsonDocument... stages) {
        double bytes = stats.dataBytes();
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

    /** Estimates the storage that such a sample touches.  */
    public static double storedBytes(CollectionStats stats, int wanted) {
        double average = stats.averageDocumentBytes();
        return Math.min(
                stats.dataBytes(),
                Math.min(wanted, SCANNED_BYTES / average)
                        * Math.max(PAGES_PER_DRAWN_DOCUMENT * CollectionStats.PAGE_BYTES, average));
    }
}
