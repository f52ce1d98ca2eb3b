package io.mongowatch.source.member;

import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.Inventory;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.member.ShardRoute;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.member.RouterParser;
import io.mongowatch.schedule.Priority;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.Servers;
import io.mongowatch.source.SourceSpec;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.Stream;

/**
 * Asks mongos which members it can reach. It answers from memory, so a dead or frozen shard does not hold up the reply.
 */
public final class RoutePoll implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("routes")
            .offers(ShardRoute.class)
            .needs(Grant.Resource.CLUSTER, "connPoolStats")
            .onlyWhenSharded()
            .polled(ofSeconds(3));

    private static final int NO_PRIMARY = 133;
    /** Mongos takes up to 20 seconds to give up on a frozen member. */
    private static final long ROUTER_NOTICES_MILLIS = 25_000;
    /** After a longer time without a reading, the shard may have served meanwhile. */
    private static final long UNBROKEN_MILLIS = 60_000;

    private final EngineLink engine;
    private final Servers servers;
    private final Map<String, ShardRoute> last = new HashMap<>();

    public RoutePoll(EngineLink engine, Servers servers) {
        this.engine = engine;
        this.servers = servers;
    }

    @Override
    public Future<String> read() {
        return servers.router(Priority.URGENT)
                .admin(doc("connPoolStats", 1))
                .map(this::publish)
                .recover(this::withoutConfigServers);
    }

    private String publish(Reply reply) {
        Map<String, RouterParser.Reach> reachByHost = RouterParser.reachByHost(reply);
        Map<String, List<String>> hosts = servers.hostsByShard();
        last.keySet().retainAll(hosts.keySet());
        hosts.forEach((shard, seeds) -> seeds.stream()
                .flatMap(host -> Stream.ofNullable(reachByHost.get(host)))
                .findFirst()
                .ifPresentOrElse(
                        reach -> publish(shard, reach),
                        () -> engine.emit(new ReadFailure(
                                ShardRoute.class, new ShardId(shard), "mongos does not list its members"))));
        return "";
    }

    /**
     * This command needs no shard, only the check of the login, and without the config servers mongos soon fails or
     * hangs on that. So they are away if it says that it found no primary; or if it had just lost them, and they do not
     * answer the agent either.
     */
    private Future<String> withoutConfigServers(Throwable failure) {
        ShardRoute before = last.get(Inventory.CONFIG_SERVERS);
        boolean stillLost = before != null
                && before.lostMillis().isPresent()
                && unansweredMillis(Inventory.CONFIG_SERVERS).isPresent();
        if (ServerError.of(failure).code() != NO_PRIMARY && !stillLost) {
            return Future.failedFuture(failure);
        }
        engine.topology()
                .shards()
                .forEach(shard -> engine.emit(new ReadFailure(
                        ShardRoute.class,
                        new ShardId(shard.name()),
                        "mongos cannot check the login without the config servers")));
        publish(Inventory.CONFIG_SERVERS, new RouterParser.Reach(false, 0));
        return Future.succeededFuture("");
    }

    private void publish(String shard, RouterParser.Reach reach) {
        OptionalLong lost = reach.primary() ? OptionalLong.empty() : OptionalLong.of(lostMillis(shard));
        ShardRoute route = new ShardRoute(engine.now(), new ShardId(shard), lost, reach.answering());
        last.put(shard, route);
        engine.emit(route);
    }

    private OptionalLong unansweredMillis(String shard) {
        return servers.replicaSet(shard).map(ReplicaSet::unansweredMillis).orElse(OptionalLong.empty());
    }

    /** If the primary stopped answering the agent just before mongos gave up on it, the outage began then. */
    private long lostMillis(String shard) {
        long now = engine.now();
        ShardRoute before = last.get(shard);
        if (before != null && before.lostMillis().isPresent() && now - before.atMillis() < UNBROKEN_MILLIS) {
            return before.lostMillis().getAsLong();
        }
        return unansweredMillis(shard).stream()
                .filter(sent -> now - sent <= ROUTER_NOTICES_MILLIS)
                .findFirst()
                .orElse(now);
    }
}
