package io.mongowatch.source.member;

import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Probe;
import io.mongowatch.model.member.Connections;
import io.mongowatch.model.member.RouterStatus;
import io.mongowatch.parse.Reply;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.SourceSpec;
import io.mongowatch.source.TopologyPoll;
import io.vertx.core.Future;
import java.util.stream.Stream;

/** Reads how the agent's own mongos routes queries. */
public final class RouterPoll implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("router")
            .offers(RouterStatus.class)
            .offers(Connections.OfRouter.class)
            .answers(Probe.FindScatter.class, Answer.ScatterSuspects.class)
            .needs(Grant.Resource.CLUSTER, "serverStatus")
            .uses(Grant.Resource.CLUSTER, "getLog")
            .onlyWhenSharded()
            .onEveryAgent()
            .polled(ofSeconds(5), RouterPoll::new);

    private final SourceContext context;

    RouterPoll(SourceContext context) {
        this.context = context;
    }

    @Override
    public Future<String> read() {
        return context.router()
                .admin(doc("serverStatus", 1, "metrics", 0, "tcmalloc", 0, "network", 0))
                .map(status -> {
                    context.servers.configHosts(
                            TopologyPoll.hosts(status.text("sharding", "configsvrConnectionString")));
                    ConnectionCounts.parse(context.now(), status.text("host"), status)
                            .map(Connections.OfRouter::new)
                            .ifPresent(context::emit);
                    Reply routed = status.child("shardingStatistics", "numHostsTargeted");
                    context.emit(new RouterStatus(
                            context.now(),
                            status.text("host"),
                            status.number("uptime"),
                            sum(routed, "oneShard") + sum(routed, "unsharded"),
                            sum(routed, "manyShards") + sum(routed, "allShards"),
                            (double) context.reads.scatters()));
                    return "";
                });
    }

    private static double sum(Reply routed, String reach) {
        return Stream.of("find", "aggregate", "update", "delete")
                .mapToDouble(op -> routed.number(op, reach))
                .sum();
    }
}
