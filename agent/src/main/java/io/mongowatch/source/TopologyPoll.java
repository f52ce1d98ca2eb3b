package io.mongowatch.source;

import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.Subject;
import io.mongowatch.model.Topology;
import io.mongowatch.mongo.Reply;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Finds out whether the database is up, what it is, and which shards it has. */
public final class TopologyPoll implements Poll {

    public static final SourceSpec SPEC = SourceSpec.named("topology")
            .offers(Topology.class)
            .needs(Grant.Resource.CLUSTER, "listShards")
            .onEveryAgent()
            .polled(ofSeconds(3), TopologyPoll::new);

    private final SourceContext context;
    private String version = "";

    TopologyPoll(SourceContext context) {
        this.context = context;
    }

    @Override
    public Future<String> read() {
        long sent = context.now();
        return context.mongo
                .refresh()
                .compose(connected -> context.router().urgently().admin(doc("hello", 1)))
                .compose(hello -> {
                    context.clocks.heard(ServerClocks.ROUTER, sent, hello);
                    return version().compose(known -> describe(hello));
                })
                .onFailure(failure -> version = "");
    }

    private Future<String> version() {
        if (!version.isEmpty()) {
            return Future.succeededFuture(version);
        }
        return context.router()
                .urgently()
                .admin(doc("buildInfo", 1))
                .map(info -> info.text("version"))
                .onSuccess(found -> version = found);
    }

    private Future<String> describe(Reply hello) {
        if (!hello.text("msg").equals("isdbgrid")) {
            String set = hello.text("setName");
            List<String> hosts = Stream.concat(hello.texts("hosts").stream(), hello.texts("passives").stream())
                    .toList();
            context.emit(new Topology(
                    set.isEmpty() ? Topology.Kind.STANDALONE : Topology.Kind.REPLICA_SET,
                    version,
                    List.of(new Topology.Shard(set, hosts, Set.of(), false))));
            return Future.succeededFuture("");
        }
        // The router is up even if the config server is not, and the last list of shards is the best there is.
        return context.router()
                .urgently()
                .admin(doc("listShards", 1, "maxTimeMS", 2000))
                .transform(listed -> {
                    context.emit(new Topology(
                            Topology.Kind.SHARDED,
                            version,
                            listed.succeeded()
                                    ? shards(listed.result())
                                    : context.inventory.topology().shards()));
                    String note = listed.succeeded() ? "" : "shards cannot be listed: " + SPEC.reason(listed.cause());
                    if (listed.failed() && context.inventory.topology().shards().isEmpty()) {
                        context.emit(new ReadFailure(Topology.class, Subject.CLUSTER, note));
                    }
                    return Future.succeededFuture(note);
                });
    }

    private static List<Topology.Shard> shards(Reply listed) {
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
