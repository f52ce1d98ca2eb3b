package io.mongowatch.source;

import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.ClusterId;
import io.mongowatch.model.Subject;
import io.mongowatch.parse.Reply;
import io.vertx.core.Future;
import java.util.stream.Stream;
import org.bson.BsonObjectId;

/** Reads the id that the cluster has given itself, by which two clusters under one name can be told apart. Nothing else rests on it. */
public final class IdentityPoll implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("identity")
            .offers(ClusterId.class)
            .uses(Grant.Resource.CLUSTER, "replSetGetConfig")
            .onlyWithAnOplog()
            .polled(ofSeconds(60), IdentityPoll::new);

    private final SourceContext context;

    private IdentityPoll(SourceContext context) {
        this.context = context;
    }

    @Override
    public Future<String> read() {
        if (context.inventory.last(ClusterId.class, Subject.CLUSTER).isPresent()) {
            return Future.succeededFuture("");
        }
        Future<Reply> holder = context.inventory.topology().isSharded()
                ? context.router().first("config", doc("find", "version"))
                : context.router().admin(doc("replSetGetConfig", 1)).map(reply -> reply.child("config", "settings"));
        return holder.onSuccess(found -> Stream.of("clusterId", "replicaSetId")
                        .map(found::value)
                        .filter(BsonObjectId.class::isInstance)
                        .map(BsonObjectId.class::cast)
                        .forEach(id -> context.emit(new ClusterId(id.getValue().toHexString()))))
                .map("")
                .otherwise("");
    }
}
