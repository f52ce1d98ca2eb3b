package io.mongowatch.parse.cluster;

import io.mongowatch.model.ClusterId;
import io.mongowatch.model.Topology;
import io.mongowatch.parse.Reply;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;
import org.bson.BsonDateTime;
import org.bson.BsonObjectId;
import org.bson.BsonTimestamp;
import org.bson.BsonValue;

/** Reads what a deployment is from {@code hello} and {@code listShards}. */
public final class TopologyParser {
    private TopologyParser() {}

    /** Empty for a mongos, whose shards have to be listed. */
    public static Optional<Topology> unsharded(Reply hello, String version) {
        if (hello.text("msg").equals("isdbgrid")) {
            return Optional.empty();
        }
        String set = hello.text("setName");
        List<String> hosts = Stream.concat(hello.texts("hosts").stream(), hello.texts("passives").stream())
                .toList();
        return Optional.of(new Topology(
                set.isEmpty() ? Topology.Kind.STANDALONE : Topology.Kind.REPLICA_SET,
                version,
                List.of(new Topology.Shard(set, hosts, Set.of(), false))));
    }

    /** The name of the member that has answered; empty for a mongos or a standalone server. */
    public static String member(Reply hello) {
        return hello.text("me");
    }

    public static List<String> arbiters(Reply hello) {
        return hello.texts("arbiters");
    }

    /** The server's clock, from {@code hello} or {@code serverStatus}. */
    public static OptionalLong localMillis(Reply reply) {
        return reply.value("localTime") instanceof BsonDateTime time
                ? OptionalLong.of(time.getValue())
                : OptionalLong.empty();
    }

    public static OptionalLong clusterTime(Reply reply) {
        return reply.value("$clusterTime", "clusterTime") instanceof BsonTimestamp time
                ? OptionalLong.of(time.getValue())
                : OptionalLong.empty();
    }

    /** Only a mongos names the shard in a row. */
    public static String shardOf(Topology topology, Reply row) {
        return topology.isSharded()
                ? row.text("shard")
                : topology.shards().get(0).name();
    }

    public static String version(Reply buildInfo) {
        return buildInfo.text("version");
    }

    /** Takes a cluster's {@code config.version} document, or a replica set's reply to {@code replSetGetConfig}. */
    public static Optional<ClusterId> clusterId(Reply holder) {
        BsonValue id = holder.has("clusterId")
                ? holder.value("clusterId")
                : holder.value("config", "settings", "replicaSetId");
        return id instanceof BsonObjectId known
                ? Optional.of(new ClusterId(known.getValue().toHexString()))
                : Optional.empty();
    }

    public static List<Topology.Shard> shards(Reply listed) {
        return listed.children("shards").stream()
                .map(shard -> new Topology.Shard(
                        shard.text("_id"),
                        hosts(shard.text("host")),
                        Set.copyOf(shard.texts("tags")),
                        shard.isTrue("draining")))
                .sorted(Comparator.comparing(Topology.Shard::name))
                .toList();
    }

    /** The addresses in a string such as {@code set/h1:1,h2:2}. */
    public static List<String> hosts(String connection) {
        return connection.isEmpty()
                ? List.of()
                : List.of(connection.substring(connection.indexOf('/') + 1).split(","));
    }
}
