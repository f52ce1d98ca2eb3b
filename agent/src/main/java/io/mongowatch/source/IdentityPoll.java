package io.mongowatch.source;

import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.ClusterId;
import io.mongowatch.model.Subject;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.cluster.TopologyParser;
import io.mongowatch.schedule.Priority;
import io.vertx.core.Future;

/**
 * Reads the id that the cluster has given itself, by which two clusters under one name can be told apart. Nothing else
 * rests on it.
 */
record IdentityPoll(EngineLink engine, Servers servers) implements Poll {
    static final SourceSpec SPEC = SourceSpec.named("identity")
            .offers(ClusterId.class)
            .uses(Grant.Resource.CLUSTER, "replSetGetConfig")
            .onlyWithAnOplog()
            .polled(ofSeconds(60));

    @Override
    public Future<String> read() {
        if (engine.inventory().last(ClusterId.class, Subject.CLUSTER).isPresent()) {
            return Future.succeededFuture("");
        }
        Gateway router = servers.router(Priority.ROUTINE);
        Future<Reply> holder = engine.topology().isSharded()
                ? router.first("config", doc("find", "version"))
                : router.admin(doc("replSetGetConfig", 1));
        return holder.onSuccess(found -> TopologyParser.clusterId(found).ifPresent(engine::emit))
                .map("")
                .otherwise("");
    }
}
