package io.mongowatch.parse.member;

import io.mongowatch.model.member.RouterStatus;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.cluster.TopologyParser;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Reads what a mongos knows, from its {@code serverStatus} and {@code connPoolStats}. */
public final class RouterParser {
    /** How much of one replica set a mongos can reach. */
    public record Reach(boolean primary, int answering) {}

    private RouterParser() {}

    public static RouterStatus status(long now, Reply status, long ownQueries) {
        Reply routed = status.child("shardingStatistics", "numHostsTargeted");
        return new RouterStatus(
                now,
                MemberParser.host(status),
                MemberParser.uptimeSeconds(status),
                sum(routed, "oneShard") + sum(routed, "unsharded"),
                sum(routed, "manyShards") + sum(routed, "allShards"),
                (double) ownQueries);
    }

    public static List<String> configHosts(Reply status) {
        return TopologyParser.hosts(status.text("sharding", "configsvrConnectionString"));
    }

    /** A shard need not be named as its replica set is, so each set is given under the address of every member. */
    public static Map<String, Reach> reachByHost(Reply pools) {
        Reply sets = pools.child("replicaSets");
        Map<String, Reach> byHost = new HashMap<>();
        for (String name : sets.bson().keySet()) {
            List<Reply> members = sets.children(name, "hosts");
            Reach reach = new Reach(members.stream().anyMatch(member -> member.isTrue("ismaster")), (int)
                    members.stream().filter(member -> member.isTrue("ok")).count());
            members.forEach(member -> byHost.put(member.text("addr"), reach));
        }
        return byHost;
    }

    private static double sum(Reply routed, String reach) {
        return Stream.of("find", "aggregate", "update", "delete")
                .mapToDouble(op -> routed.number(op, reach))
                .sum();
    }
}
