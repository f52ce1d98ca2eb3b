package io.mongowatch.lab.record;

import static io.mongowatch.lab.cluster.Documents.doc;
import static java.util.stream.Collectors.joining;

import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Node;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.json.JsonMode;
import org.bson.json.JsonWriterSettings;

/** Writes recorded replies as Extended JSON, one a line, without their bulk and without this machine's names. */
final class ReplyText {
    /** The sections of a server's status that are kept. A source that reads another adds it here. */
    private static final Set<String> STATUS = Set.of(
            "ok",
            "host",
            "version",
            "process",
            "uptime",
            "uptimeMillis",
            "localTime",
            "repl",
            "opcounters",
            "extra_info",
            "mem",
            "connections",
            "catalogStats",
            "bucketCatalog",
            "oplog",
            "oplogTruncation",
            "metrics",
            "sharding",
            "shardingStatistics",
            "storageEngine",
            "wiredTiger");

    private static final Set<String> ENGINE =
            Set.of("cache", "checkpoint", "connection", "data-handle", "transaction", "historyStorageStats");
    /** Only 64-bit integers need their type spelled out. */
    private static final JsonWriterSettings FORMAT = JsonWriterSettings.builder()
            .outputMode(JsonMode.RELAXED)
            .int64Converter((value, writer) -> writer.writeRaw("{\"$numberLong\": \"" + value + "\"}"))
            .build();

    /** A log line describes the client's machine. The line is a JSON string, so its quotes are escaped. */
    private static final String CLIENT_SYSTEM = ",\\\\\"(os\\\\\":\\{[^}]*}|platform\\\\\":\\\\\"[^\"]*\")";

    private final String hostName;
    private final Map<String, String> namesByPort = new HashMap<>();

    ReplyText(Cluster cluster) {
        hostName = cluster.admin(doc("serverStatus", 1)).getString("host").split(":")[0];
        name("router", cluster.routers());
        Stream.of("config", "shard1", "shard2").forEach(set -> name(set, cluster.members(set)));
    }

    private void name(String set, List<Node> nodes) {
        for (int i = 0; i < nodes.size(); i++) {
            namesByPort.put(nodes.get(i).address().split(":")[1], set + "-" + i + ":27017");
        }
    }

    String of(Map<String, BsonDocument> replies) {
        return replies.entrySet().stream()
                .map(reply -> "\"" + reply.getKey() + "\": "
                        + scrubbed(trimmed(reply.getValue()).toJson(FORMAT)))
                .collect(joining(",\n", "{\n", "\n}\n"));
    }

    private static BsonDocument trimmed(BsonDocument reply) {
        reply.keySet().removeAll(Set.of("$clusterTime", "$configTime", "$topologyTime", "$gleStats"));
        if (reply.containsKey("uptime")) {
            reply.keySet().retainAll(STATUS);
            keep(reply, "metrics", Set.of("ttl", "document"));
            keep(reply, "shardingStatistics", Set.of("numHostsTargeted"));
            keep(keep(reply, "wiredTiger", ENGINE), "historyStorageStats", Set.of("block-manager"));
        }
        if (reply.containsKey("os")) {
            reply.remove("os");
            keep(reply, "system", Set.of("currentTime", "memSizeMB", "memLimitMB", "numCores"));
            keep(reply, "extra", Set.of("pageSize", "maxOpenFiles"));
        }
        return reply;
    }

    private static BsonDocument keep(BsonDocument parent, String section, Set<String> fields) {
        BsonDocument child = parent.getDocument(section, new BsonDocument());
        child.keySet().retainAll(fields);
        return child;
    }

    /**
     * Servers get their names in the cluster, whether they go by address or by host name. Any other peer is a client.
     */
    private String scrubbed(String json) {
        String host = Pattern.quote(hostName);
        return Pattern.compile("(?:127\\.0\\.0\\.1|\\b" + host + "):(\\d+)")
                .matcher(json)
                .replaceAll(address -> namesByPort.getOrDefault(address.group(1), "client:50000"))
                .replaceAll("(?<=\")" + host + "\\b", "host")
                .replaceAll(CLIENT_SYSTEM, "");
    }
}
