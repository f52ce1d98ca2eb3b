package io.mongowatch.source.member;

import static java.time.Duration.ofSeconds;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Probe;
import io.mongowatch.model.member.Connections;
import io.mongowatch.model.member.RouterStatus;
import io.mongowatch.mongo.Commands;
import io.mongowatch.parse.member.MemberParser;
import io.mongowatch.parse.member.RouterParser;
import io.mongowatch.schedule.Priority;
import io.mongowatch.source.CollectionReads;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.Servers;
import io.mongowatch.source.SourceSpec;
import io.vertx.core.Future;

/** Reads how the agent's own mongos routes queries. */
public record RouterPoll(EngineLink engine, Servers servers, CollectionReads reads) implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("router")
            .offers(RouterStatus.class)
            .offers(Connections.OfRouter.class)
            .answers(Probe.FindScatter.class, Answer.ScatterSuspects.class)
            .needs(Grant.Resource.CLUSTER, "serverStatus")
            .uses(Grant.Resource.CLUSTER, "getLog")
            .onlyWhenSharded()
            .onEveryAgent()
            .polled(ofSeconds(5));

    @Override
    public Future<String> read() {
        return servers.router(Priority.ROUTINE)
                .admin(Commands.serverStatus("metrics"))
                .map(status -> {
                    servers.configHosts(RouterParser.configHosts(status));
                    MemberParser.connections(engine.now(), MemberParser.host(status), status)
                            .map(Connections.OfRouter::new)
                            .ifPresent(engine::emit);
                    engine.emit(RouterParser.status(engine.now(), status, reads.scatters()));
                    return "";
                });
    }
}
