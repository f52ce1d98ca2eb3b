package io.mongowatch.source.member;

import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.Inventory;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.member.ShardRoute;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.parse.Reply;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.SourceSpec;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;

/** Asks mongos which members it can reach. It answers from memory, so a dead or frozen shard does not hold up the reply. */
public final class RoutePoll implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("routes")
            .offers(ShardRoute.class)
            .needs(Grant.Resource.CLUSTER, "connPoolStats")
            .onlyWhenSharded()
            .polled(ofSeconds(3), RoutePoll::new);

    private static final int NO_PRIMARY = 133;
    /** Mongos takes up to 20 seconds to give up on a frozen member. */
    private static final long ROUTER_NOTICES_MILLIS = 25_000;
    /** After a longer time without a reading, the shard may have served meanwhile. */
    private static final long UNBROKEN_MILLIS = 60_000;

    private final SourceContext context;
    private final Map<String, ShardRoute> last = new HashMap<>();

    RoutePoll(SourceContext context) {
        this.context = context;
    }

    @Override
    public Future<String> read() {
        return context.router()
                .urgently()
                .admin(doc("connPoolStats", 1))
                .map(this::publish)
                .recover(this::withoutConfigServers);
    }

    private String publish(Reply reply) {
        Map<String, List<Reply>> setsByHost = setsByHost(reply.child("replicaSets"));
        Map<String, List<String>> hosts = context.hostsByShard();
        last.keySet().retainAll(hosts.keySet());
        hosts.forEach((shard, seeds) -> seeds.stream()
                .flatMap(host -> Stream.ofNullable(setsByHost.get(host)))
                .findFirst()
                .ifPresentOrElse(
                        members -> publish(shard, members),
                        () -> context.emit(new ReadFailure(
                                ShardRoute.class, new ShardId(shard), "mongos does not list its members"))));
        return "";
    }

    /**
     * This command needs no shard, only the check of the login, and without the config servers mongos soon fails or hangs on that.
     * So they are away if it says that it found no primary; or if it had just lost them, and they do not answer the agent either.
     */
    private Future<String> withoutConfigServers(Throwable failure) {
        boolean stillLost = Optional.ofNullable(last.get(Inventory.CONFIG_SERVERS))
                        .filter(route -> route.lostMillis().isPresent())
                        .isPresent()
                && Optional.ofNullable(context.replicaSets.get(Inventory.CONFIG_SERVERS))
                        .filter(set -> set.unansweredMillis().isPresent())
                        .isPresent();
        if (ServerError.of(failure).code() != NO_PRIMARY && !stillLost) {
            return Future.failedFuture(failure);
        }
        context.inventory
                .topology()
                .shards()
                .forEach(shard -> context.emit(new ReadFailure(
                        ShardRoute.class,
                        new ShardId(shard.name()),
                        "mongos cannot check the login without the config servers")));
        publish(Inventory.CONFIG_SERVERS, List.of());
        return Future.succeededFuture("");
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

    private void publish(String shard, List<Reply> members) {
        ShardRoute route = new ShardRoute(
                context.now(),
                new ShardId(shard),
                members.stream().anyMatch(member -> member.isTrue("ismaster"))
                        ? OptionalLong.empty()
                        : OptionalLong.of(lostMillis(shard)),
                (int) members.stream().filter(member -> member.isTrue("ok")).count());
        last.put(shard, route);
        context.emit(route);
    }

    /** If the primary stopped answering the agent just before mongos gave up on it, the outage began then. */
    private long lostMillis(String shard) {
        long now = context.now();
        ShardRoute before = last.get(shard);
        if (before != null && before.lostMillis().isPresent() && now - before.atMillis() < UNBROKEN_MILLIS) {
            return before.lostMillis().getAsLong();
        }
        return Stream.ofNullable(context.replicaSets.get(shard))
                .flatMapToLong(set -> set.unansweredMillis().stream())
                .filter(sent -> now - sent <= ROUTER_NOTICES_MILLIS)
                .findFirst()
                .orElse(now);
    }
}
