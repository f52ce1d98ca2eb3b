package io.mongowatch.source;

import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.Access;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.Subject;
import io.mongowatch.model.Topology;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.parse.Reply;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds out whether the database is up, what it is, and which shards it has. */
public final class TopologyPoll implements Poll {

    public static final SourceSpec SPEC = SourceSpec.named("topology")
            .offers(Topology.class)
            .offers(Access.class)
            .needs(Grant.Resource.CLUSTER, "listShards")
            .onEveryAgent()
            .polled(ofSeconds(3), TopologyPoll::new);

    private static final Logger LOG = LoggerFactory.getLogger(TopologyPoll.class);
    private static final long FORWARD_MILLIS = 15_000;

    private final SourceContext context;
    private String version = "";
    private boolean everAnswered;
    private long forwardDueMillis;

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
                    everAnswered = true;
                    context.mongo.answeredBy(hello.text("me"));
                    return version().compose(known -> describe(hello));
                })
                .onFailure(this::failed)
                .onComplete(done -> context.emit(new Access(
                        done.failed() && ServerError.of(done.cause()).isOwnFault(), context.mongo.isAtlas())));
    }

    private void failed(Throwable failure) {
        version = "";
        if (!everAnswered
                && ServerError.of(failure).code() == ServerError.UNREACHABLE
                && context.now() >= forwardDueMillis) {
            forwardDueMillis = context.now() + FORWARD_MILLIS;
            context.mongo.findPortForward().onSuccess(found -> {
                if (found) {
                    LOG.info(
                            "The replica set's own names cannot be reached, so the agent keeps to the one address in the URI");
                }
            });
        }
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
