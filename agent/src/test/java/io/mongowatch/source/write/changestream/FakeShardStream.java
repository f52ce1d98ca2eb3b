package io.mongowatch.source.write.changestream;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.mongo.ServerError;
import io.mongowatch.parse.Reply;
import io.mongowatch.source.FakeCluster;
import io.mongowatch.source.FakeServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;

/** One shard's change stream on a {@link FakeServer}. It honours the start time, the batch size and the event limit. */
final class FakeShardStream {
    private static final Pattern LIMIT = Pattern.compile("\"\\$\\$ROOT\"\\}, (\\d+)");
    private static final BsonDocumentCodec CODEC = new BsonDocumentCodec();

    private final FakeCluster cluster;
    private final String shard;
    private final List<RawBsonDocument> events = new ArrayList<>();
    private long clockAheadMillis;
    private long lastClusterTime;
    private int next;
    private int limitBytes;
    private long startClusterTime;
    private int emptyRepliesLeft;

    /** How many empty batches each cursor sends before it fails at a large event, as mongos does on a busy host. */
    int emptyRepliesBeforeFailing;

    /** The bytes of the events in the replies made at each time. */
    final Map<Long, Long> sentBytes = new TreeMap<>();

    FakeShardStream(FakeCluster cluster, String shard) {
        this.cluster = cluster;
        this.shard = shard;
        cluster.router.on("$changeStream", "\"shard\": \"" + shard + "\"").answer(this::open);
        cluster.router.on("getMore", "\"collection\": \"" + shard + "\"").answer(this::more);
    }

    /** Sets the shard's clock, and lets the agent hear it as a poll of the primary would. */
    void setClockAhead(Duration ahead) {
        clockAheadMillis = ahead.toMillis();
        cluster.servers.clocks().heard(shard, cluster.time.millis(), cluster.time.millis() + clockAheadMillis);
    }

    /** Inserts documents in one transaction. */
    void write(int count, int tokenBytes) {
        long now = cluster.time.millis();
        lastClusterTime = Math.max(lastClusterTime, ((now + Math.max(0, clockAheadMillis)) / 1000) << 32) + 1;
        RawBsonDocument event = new RawBsonDocument(
                doc(
                        "_id",
                        doc("_data", "0".repeat(tokenBytes)),
                        "o",
                        "insert",
                        "ns",
                        doc("db", "shop", "coll", "orders"),
                        "k",
                        doc("_id", 1),
                        "t",
                        new BsonTimestamp(lastClusterTime),
                        "w",
                        new BsonDateTime(now + clockAheadMillis),
                        "u",
                        100),
                CODEC);
        events.addAll(Collections.nCopies(count, event));
    }

    private BsonDocument open(BsonDocument command) {
        long start = new Reply(command)
                .children("pipeline")
                .get(0)
                .child("$changeStream")
                .bson()
                .getTimestamp("startAtOperationTime")
                .getValue();
        startClusterTime = start;
        emptyRepliesLeft = emptyRepliesBeforeFailing;
        next = (int) events.stream()
                .filter(event -> event.getTimestamp("t").getValue() < start)
                .count();
        limitBytes = Integer.parseInt(LIMIT.matcher(command.toJson())
                .results()
                .findFirst()
                .orElseThrow()
                .group(1));
        return reply("firstBatch", List.of());
    }

    private BsonDocument more(BsonDocument command) {
        List<RawBsonDocument> batch = events.subList(
                next,
                Math.min(events.size(), next + command.getInt32("batchSize").getValue()));
        if (batch.stream().anyMatch(event -> event.getByteLength() > limitBytes)) {
            if (emptyRepliesLeft-- > 0) {
                return scannedTo(startClusterTime);
            }
            throw ServerError.answered(StreamCommand.ABOVE_LIMIT);
        }
        next += batch.size();
        sentBytes.merge(
                cluster.time.millis(),
                batch.stream().mapToLong(RawBsonDocument::getByteLength).sum(),
                Long::sum);
        return reply("nextBatch", batch);
    }

    private BsonDocument scannedTo(long clusterTime) {
        BsonDocument reply = reply("nextBatch", List.of());
        reply.getDocument("cursor").append("postBatchResumeToken", doc("_data", "82%016X".formatted(clusterTime)));
        return reply;
    }

    private BsonDocument reply(String name, List<RawBsonDocument> batch) {
        return doc("cursor", doc("id", 1L, "ns", "admin." + shard, name, batch));
    }
}
