package io.mongowatch.lab.record;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static java.util.Objects.requireNonNull;

import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoDatabase;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Await;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Node;
import io.mongowatch.lab.cluster.Scratch;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonTimestamp;

/**
 * Records one server version's replies. The packaged agent watches a small cluster whose servers log every command, and
 * the recorder sends the logged commands again. So the replies have the shape that today's pipelines give them.
 */
public final class ReplyRecorder {
    private static final Path DIRECTORY = Path.of("agent/src/test/resources/replies");

    private final Node router;
    private final Node member;
    private final Map<String, BsonDocument> replies = new LinkedHashMap<>();

    private ReplyRecorder(Cluster cluster) {

        router = cluster.routers().get(0);
        member = cluster.primary("shard1");
    }

    /** Returns the file that it wrote. */
    public static Path record() {
        try (Cluster cluster = Layout.sharded(2)
                .member(doc("priority", 0))
                .oplogMegabytes(64)
                .everyNode("--slowms=-1")
                .start()) {
            RecordedShop shop = new RecordedShop(cluster);
            ReplyRecorder recorder = new ReplyRecorder(cluster);
            try (AgentProcess agent = AgentProcess.watching(cluster)) {
                recorder.recordMembers();
                recorder.recordCollections();
                recorder.recordEvents(shop);
                shop.whileUpdatingMany(recorder::recordOperations);
                // A server keeps only its last 1,024 log lines, which the agent's commands would soon fill.
                agent.process().stop();
            }
            recorder.recordFailedAndScatteredQueries(shop);
            Await.io(() -> Files.createDirectories(DIRECTORY));
            return Scratch.write(
                    DIRECTORY.resolve(cluster.version().replaceAll("^(\\d+\\.\\d+).*", "$1") + ".json"),
                    new ReplyText(cluster).of(recorder.replies));
        }
    }

    private void recordMembers() {
        repeat("member_status", member, "serverStatus");

        repeat("host_info", member, "hostInfo");
        repeat("replica_status", member, "replSetGetStatus");
        repeat("replica_config", member, "replSetGetConfig");
        repeat("oplog_stats", member, "$collStats", "oplog.rs");
    }

    private void recordCollections() {
        repeat("sharded_stats", router, "$collStats", "\"orders\"");
        repeat("timeseries_stats", router, "$collStats", "\"readings\"");
        repeat("catalog", router, "listCollections", "\"shop\"");
        repeat("disks", router, "dbStats");
        repeat("balancer_status", router, "balancerStatus");
        repeat("sharded_collections", router, "\"find\":\"collections\"");
        repeat("chunks", router, "\"find\":\"chunks\"", "lastmod");
        replies.put(
                "changelog",
                send(
                        router,
                        sentByAgent(router, "\"find\":\"changelog\"")
                                .append("limit", new BsonInt32(100))
                                .append("batchSize", new BsonInt32(100))));
    }

    private void recordOperations() {
        until("the update to show", 30, () -> {
            repeat("operations", router, "$currentOp", "multi");
            return requireNonNull(replies.get("operations")).toJson().contains("shop.orders");
        });
    }

    private void recordEvents(RecordedShop shop) {
        BsonDocument open = sentByAgent(router, "$changeStream", "\"shard1\"");
        open.getArray("pipeline")
                .get(0)
                .asDocument()
                .getDocument("$changeStream")
                .put(
                        "startAtOperationTime",
                        new BsonTimestamp(member.admin(doc("hello", 1))
                                        .get("operationTime", BsonTimestamp.class)
                                        .getValue()
                                + 1));
        open.put("cursor", new BsonDocument("batchSize", new BsonInt32(0)));
        open.remove("comment");
        shop.makeEachKindOfEvent();
        try (ClientSession session = router.client().startSession()) {
            MongoDatabase admin = takeDatabase(router, open);
            BsonInt64 cursor = admin.runCommand(session, open, BsonDocument.class)
                    .getDocument("cursor")
                    .getInt64("id");
            replies.put(
                    "events",
                    admin.runCommand(
                            session,
                            doc("getMore", cursor, "collection", "$cmd.aggregate", "batchSize", 100),
                            BsonDocument.class));
        }
    }

    private void recordFailedAndScatteredQueries(RecordedShop shop) {
        shop.failAnUpdateOfMany();
        replies.put("member_log", logOf(member, "shop.users", "\"errName\""));
        shop.readFromEveryShard();
        replies.put("router_log", logOf(router, "shop.orders", "\"lost\""));
        repeat("router_status", router, "serverStatus");
    }

    private static BsonDocument logOf(Node node, String... words) {
        BsonDocument reply = send(node, BsonDocument.parse("{getLog: 'global', $db: 'admin'}"));
        reply.getArray("log")
                .removeIf(line -> !Stream.of(words).allMatch(line.asString().getValue()::contains));
        return reply;
    }

    private void repeat(String name, Node node, String... words) {
        replies.put(name, send(node, sentByAgent(node, words)));
    }

    /** The first command of the agent's whose line in the server's log holds all of these words. */
    private static BsonDocument sentByAgent(Node node, String... words) {
        Supplier<Optional<String>> logged = () -> node.process()
                .output()
                .lines()
                .filter(line -> line.contains("\"appName\":\"mongowatch\"")
                        && line.contains("Slow query")
                        && Stream.of(words).allMatch(line::contains))
                .findFirst();
        until("the agent to send " + List.of(words), 60, () -> logged.get().isPresent());
        BsonDocument command = BsonDocument.parse(logged.get().orElseThrow())
                .getDocument("attr")
                .getDocument("command");
        command.keySet().removeAll(Set.of("lsid", "$clusterTime", "$readPreference"));
        return command;
    }

    private static BsonDocument send(Node node, BsonDocument command) {
        return takeDatabase(node, command).runCommand(command, BsonDocument.class);
    }

    /** The driver names the database itself, so the logged command must not. */
    private static MongoDatabase takeDatabase(Node node, BsonDocument command) {
        return node.client()
                .getDatabase(requireNonNull(command.remove("$db")).asString().getValue());
    }
}
