package io.mongowatch.source;

import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.Access;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.Subject;
import io.mongowatch.model.Topology;
import io.mongowatch.mongo.Deployment;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.cluster.TopologyParser;
import io.mongowatch.schedule.Cadence;
import io.mongowatch.schedule.Priority;
import io.vertx.core.Future;
import java.util.List;
import java.util.Optional;
import org.bson.BsonDocument;

/** Finds out whether the database is up, what it is, and which shards it has. */
public final class TopologyPoll implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("topology")
            .offers(Topology.class)
            .offers(Access.class)
            .needs(Grant.Resource.CLUSTER, "listShards")
            .onEveryAgent()
            .polled(ofSeconds(3));

    private final EngineLink engine;
    private final Deployment mongo;
    private final ServerClocks clocks;
    private final Cadence forwardSearch = Cadence.every(ofSeconds(15));
    private String version = "";
    private boolean everAnswered;

    TopologyPoll(EngineLink engine, Deployment mongo, ServerClocks clocks) {
        this.engine = engine;
        this.mongo = mongo;
        this.clocks = clocks;
    }

    @Override
    public Future<String> read() {
        long sent = engine.now();
        return mongo.refresh()
                .compose(connected -> ask(doc("hello", 1)))
                .compose(hello -> {
                    clocks.heard(ServerClocks.ROUTER, sent, hello);
                    everAnswered = true;
                    mongo.answeredBy(TopologyParser.member(hello));
                    return readVersion().compose(known -> describe(hello));
                })
                .onFailure(this::failed)
                .onComplete(done -> engine.emit(
                        new Access(done.failed() && ServerError.of(done.cause()).isOwnFault(), mongo.isAtlas())));
    }

    private Future<Reply> ask(BsonDocument command) {
        return mongo.router(Priority.URGENT).admin(command);
    }

    private void failed(Throwable failure) {
        version = "";
        if (!everAnswered
                && ServerError.of(failure).code() == ServerError.UNREACHABLE
                && forwardSearch.take(engine.now())) {
            mongo.lookForPortForward();
        }
    }

    private Future<String> readVersion() {
        return version.isEmpty()
                ? ask(doc("buildInfo", 1)).map(TopologyParser::version).onSuccess(found -> version = found)
                : Future.succeededFuture(version);
    }

    private Future<String> describe(Reply hello) {
        Optional<Topology> unsharded = TopologyParser.unsharded(hello, version);
        if (unsharded.isPresent()) {
            engine.emit(unsharded.get());
            return Future.succeededFuture("");
        }
        // The router is up even if the config server is not, and the last list of shards is the best there is.
        return ask(doc("listShards", 1, "maxTimeMS", 2000)).transform(listed -> {
            List<Topology.Shard> shards = listed.succeeded()
                    ? TopologyParser.shards(listed.result())
                    : engine.topology().shards();
            engine.emit(new Topology(Topology.Kind.SHARDED, version, shards));
            String note = listed.succeeded() ? "" : "shards cannot be listed: " + SPEC.reason(listed.cause());
            if (listed.failed() && shards.isEmpty()) {
                engine.emit(new ReadFailure(
                        Topology.class,
                        Subject.CLUSTER,
                        note,
                        ServerError.of(listed.cause()).obstacle()));
            }
            return Future.succeededFuture(note);
        });
    }
}
