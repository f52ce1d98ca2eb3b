package io.mongowatch.parse.write;

import static io.mongowatch.model.Unit.MIB;
import static io.mongowatch.mongo.Commands.doc;
import static java.util.stream.Collectors.joining;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.write.ResumePoint;
import io.mongowatch.source.FakeTime;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonTimestamp;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;

/** Oplog entries in the forms that servers 6.0 to 8.3 write, and that 9.0 is documented to write. */
public final class Entries {
    public static final long WALL_MILLIS = FakeTime.START_MILLIS;
    public static final String SESSION = "lsid: {uid: {$binary: {base64: 'AQAAAAAAAAACAAAAAAAAAA==', subType: '00'}}}";

    /** The catalog lists it as a time series. */
    public static final Namespace READINGS = new Namespace("shop", "readings");

    private Entries() {}

    public static long time(int increment) {
        return ((WALL_MILLIS / 1000) << 32) + increment;
    }

    /** The fields are JSON without its braces. */
    public static BsonDocument entry(long clusterTime, String fields) {
        BsonDocument entry = BsonDocument.parse("{" + fields + "}");
        entry.putIfAbsent("v", new BsonInt64(2));
        return entry.append("ts", new BsonTimestamp(clusterTime))
                .append("wall", new BsonDateTime((clusterTime >>> 32) * 1000));
    }

    public static String insert(int id) {
        return "op: 'i', ns: 'shop.orders', o: {_id: " + id + ", note: 'secret'}, o2: {_id: " + id + "}";
    }

    public static String update(String diff) {
        return "op: 'u', ns: 'shop.orders', o: {$v: 2, diff: " + diff + "}, o2: {_id: 1}";
    }

    /** Inserts with the ids from {@code first} on. The flags are further fields of {@code o}, each after a comma. */
    public static BsonDocument operations(long clusterTime, long previous, int first, int count, String flags) {
        String inserts = IntStream.range(first, first + count)
                .mapToObj(id -> "{" + insert(id) + "}")
                .collect(joining(", "));
        return command(clusterTime, previous, "applyOps: [" + inserts + "]" + flags);
    }

    public static BsonDocument command(long clusterTime, long previous, String object) {
        return entry(clusterTime, SESSION + ", op: 'c', ns: 'admin.$cmd', o: {" + object + "}")
                .append("prevOpTime", doc("ts", new BsonTimestamp(previous)));
    }

    public static RawBsonDocument reply(List<BsonDocument> entries) {
        return new RawBsonDocument(
                doc("cursor", doc("nextBatch", entries, "id", 1L, "ns", "local.oplog.rs")), new BsonDocumentCodec());
    }

    public static OplogBatch parse(RawBsonDocument reply) {
        return new OplogParser(
                        (wallMillis, clusterTime) -> wallMillis,
                        Tuning.DEFAULT::watches,
                        READINGS::equals,
                        new ResumePoint(0, 0),
                        4 * MIB,
                        false)
                .parse(reply);
    }

    public static List<FeedEvent> applied(OplogBatch batch) {
        return batch.steps().stream()
                .flatMap(step -> step instanceof OplogStep.Applied run ? run.events().stream() : Stream.empty())
                .toList();
    }
}
