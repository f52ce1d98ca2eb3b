package io.mongowatch.source.member;

import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.Observation;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.member.ShardRoute;
import io.mongowatch.mongo.Reply;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.SourceSpec;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Asks mongos which members it can reach. It answers from memory, so a dead or frozen shard does not hold up the reply. */
public final class RoutePoll implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("routes")
            .offers(ShardRoute.class)
            .needs(Grant.Resource.CLUSTER, "connPoolStats")
            .onlyWhenSharded()
            .polled(ofSeconds(3), RoutePoll::new);

    private final SourceContext context;

    RoutePoll(SourceContext context) {
        this.context = context;
    }

    @Override
    public Future<String> read() {
        return context.router().urgently().admin(doc("connPoolStats", 1)).map(reply -> {
            Map<String, List<Reply>> setsByHost = setsByHost(reply.child("replicaSets"));
            Map<String, List<String>> hosts = new HashMap<>();
            if (!context.configHosts.isEmpty()) {
                hosts.put("config", context.configHosts);
            }
            context.inventory.topology().shards().forEach(shard -> hosts.put(shard.name(), shard.hosts()));
            hosts.forEach((shard, seeds) -> context.emit(seeds.stream()
                    .flatMap(host -> Stream.ofNullable(setsByHost.get(host)))
                    .findFirst()
                    .<Observation>map(members -> route(new ShardId(shard), members))
                    .orElseGet(() -> new ReadFailure(
                            ShardRoute.class, new ShardId(shard), "mongos does not list its members"))));
            return "";
        });
    }

    /** A shard need not be named as its replica set is, so a set is found by any of its members. */
    private static Map<String, List<Reply>> setsByHost(Reply sets) {
        Map<String, List<Reply>> byHost = new HashMap<>();
        for (String name : sets.bson().keySet()) {
            List<Reply> members = sets.children(name, "hosts");
            members.forEach(member -> byHost.put(member.text("addr"), members));
        }
        return byHost;
    }

    private ShardRoute route(ShardId shard, List<Reply> members) {
        return new ShardRoute(
                context.now(), shard, members.stream().anyMatch(member -> member.isTrue("ismaster")), (int)
                        members.stream().filter(member -> member.isTrue("ok")).count());
    }
}
