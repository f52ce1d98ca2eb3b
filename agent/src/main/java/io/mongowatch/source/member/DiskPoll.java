package io.mongowatch.source.member;

import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.Topology;
import io.mongowatch.model.member.DiskUse;
import io.mongowatch.parse.Reply;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.SourceSpec;
import io.mongowatch.source.TopologyPoll;
import io.vertx.core.Future;
import java.util.Collections;

/** Reads how full each shard's disk is. It asks about {@code admin}, which every shard has and which holds next to nothing to count. */
public final class DiskPoll implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("disks")
            .offers(DiskUse.class)
            .needs(Grant.Resource.DATABASES, "dbStats")
            .polled(ofSeconds(20), DiskPoll::new);

    private final SourceContext context;

    DiskPoll(SourceContext context) {
        this.context = context;
    }

    @Override
    public Future<String> read() {
        return context.router().admin(doc("dbStats", 1)).map(reply -> {
            Topology topology = context.inventory.topology();
            topology.shards()
                    .forEach(shard -> publish(
                            new ShardId(shard.name()),
                            topology.isSharded() ? partOf(shard, reply.child("raw")) : reply));
            return "";
        });
    }

    /** A mongos lists each shard's answer under its connection string. */
    public static Reply partOf(Topology.Shard shard, Reply raw) {
        return raw.bson().keySet().stream()
                .filter(connection -> !Collections.disjoint(shard.hosts(), TopologyPoll.hosts(connection)))
                .map(raw::child)
                .findFirst()
                .orElse(Reply.EMPTY);
    }

    private void publish(ShardId shard, Reply stats) {
        context.emit(
                stats.numberOr(0, "fsTotalSize") > 0 && stats.has("fsUsedSize")
                        ? new DiskUse(context.now(), shard, stats.number("fsUsedSize"), stats.number("fsTotalSize"))
                        : new ReadFailure(DiskUse.class, shard, "it does not report the size of its disk"));
    }
}
