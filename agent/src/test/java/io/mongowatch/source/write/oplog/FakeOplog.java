package io.mongowatch.source.write.oplog;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.parse.write.Entries;
import io.mongowatch.source.FakeCluster;
import io.mongowatch.source.FakeServer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;

/** A replica set's oplog on scripted members. It honours the start time and the batch size. */
public final class FakeOplog {
    private final FakeCluster cluster;
    private final List<BsonDocument> entries = new ArrayList<>();
    private final Map<String, Long> oldestTimes = new HashMap<>();
    private final Map<Long, Integer> cursors = new HashMap<>();

    /** The first host is the primary. */
    public FakeOplog(FakeCluster cluster, String shard, String... hosts) {
        this.cluster = cluster;
        cluster.shard(shard, hosts);
        Stream.of(hosts).forEach(this::serve);
    }

    void serve(String host) {
        FakeServer server = cluster.member(host);
        server.on("\"$natural\": -1")
                .answer("{cursor: {id: {$numberLong: '999'}, ns: 'local.oplog.rs', firstBatch: []}}");
        server.on("\"$natural\": 1")
                .rows(command -> List.of(doc("ts", new BsonTimestamp(oldestTimes.getOrDefault(host, 1L)))));
        server.on("\"filter\"").rows(command -> at(command).toList());
        server.on("$prevOpTime")
                .rows(command -> at(command)
                        .map(entry -> doc(
                                "previous",
                                entry.getDocument("prevOpTime").get("ts"),
                                "part",
                                entry.getDocument("o").size() > 1))
                        .toList());
        server.on("tailable").answer(command -> {
            long from = Math.max(
                    oldestTimes.getOrDefault(host, 0L),
                    command.getDocument("filter")
                            .getDocument("ts")
                            .getTimestamp("$gte")
                            .getValue());
            cursors.put(cursors.size() + 1L, (int) entries.stream()
                    .filter(entry -> entry.getTimestamp("ts").getValue() < from)
                    .count());
            return doc("cursor", doc("id", (long) cursors.size(), "ns", "local.oplog.rs", "firstBatch", List.of()));
        });
        server.on("getMore").answer(command -> {
            long id = command.getInt64("getMore").getValue();
            int from = cursors.get(id);
            cursors.put(
                    id,
                    Math.min(
                            entries.size(), from + command.getInt32("batchSize").getValue()));
            return doc(
                    "cursor",
                    doc("id", id, "ns", "local.oplog.rs", "nextBatch", entries.subList(from, cursors.get(id))));
        });
    }

    private Stream<BsonDocument> at(BsonDocument command) {
        return entries.stream()
                .filter(entry ->
                        entry.get("ts").equals(command.getDocument("filter").get("ts")));
    }

    void add(BsonDocument... more) {
        entries.addAll(List.of(more));
    }

    /** Adds an entry at a time on the agent's clock. The fields are JSON without its braces. */
    public void addAt(long millis, int copies, String fields) {
        BsonDocument entry = Entries.entry(1, fields);
        for (int i = 0; i < copies; i++) {
            entries.add(entry.clone()
                    .append("ts", new BsonTimestamp((int) (millis / 1000), entries.size() + 1))
                    .append("wall", new BsonDateTime(millis)));
        }
    }

    /** Makes a member's oplog begin at this time. */
    public void truncate(String host, long clusterTime) {
        oldestTimes.put(host, clusterTime);
    }
}
