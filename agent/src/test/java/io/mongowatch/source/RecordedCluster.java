package io.mongowatch.source;

import io.mongowatch.model.Probe;
import io.mongowatch.model.Topology;
import io.mongowatch.source.member.ReplicaSet;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.bson.BsonDocument;

/**
 * A fake cluster that gives the replies of a real one, as {@code scripts/lab record} saved them. The lab's
 * {@code RecordedShop} says what that cluster held. Its clock stands a minute after the recording.
 */
final class RecordedCluster {
    static final String PRIMARY = "shard1-0:27017";
    static final String SECONDARY = "shard1-1:27017";

    final FakeCluster fake = new FakeCluster();
    private final BsonDocument replies;

    RecordedCluster(String version) {
        try {
            replies = BsonDocument.parse(Files.readString(Path.of("src/test/resources/replies", version + ".json")));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        fake.known(new Topology(
                Topology.Kind.SHARDED,
                version,
                List.of(
                        new Topology.Shard("shard1", List.of(PRIMARY), Set.of(), false),
                        new Topology.Shard("shard2", List.of("shard2-0:27017"), Set.of(), false))));
        ReplicaSet set = fake.shard("shard1");
        set.seed(List.of(PRIMARY));
        fake.servers
                .clocks()
                .heard(
                        ServerClocks.ROUTER,
                        fake.time.millis(),
                        reply("router_status").getDateTime("localTime").getValue() + 60_000);
        scriptMember(fake.member(PRIMARY));
        scriptRouter(fake.router);
    }

    /** The reply itself, so a test may change it before it is sent. */
    BsonDocument reply(String name) {
        return replies.getDocument(name);
    }

    /** Runs a source until it has emitted an observation of this kind, and returns that. */
    <T> T read(SourceSpec source, Class<T> kind) {
        RunningSource running = fake.start(source);
        running.reconcile();
        fake.time.advanceUntil(() -> !fake.observed(kind).isEmpty());
        running.stop();
        return fake.observed(kind).get(0);
    }

    <T> T ask(Probe probe, Class<T> answer) {
        fake.ask(probe);
        fake.time.advanceUntil(() -> !fake.observed(answer).isEmpty());
        return fake.observed(answer).get(0);
    }

    private void scriptMember(FakeServer member) {
        replay(member.on("serverStatus"), "member_status");
        replay(member.on("hostInfo"), "host_info");
        replay(member.on("replSetGetStatus"), "replica_status");
        replay(member.on("replSetGetConfig"), "replica_config");
        replay(member.on("oplog.rs"), "oplog_stats");
        replay(member.on("getLog"), "member_log");
    }

    private void scriptRouter(FakeServer router) {
        // The cluster had no settings, zones or jumbo chunks.
        router.on("\"find\"").rows();
        router.on("listDatabases").answer("{databases: [{name: 'shop'}]}");
        replay(router.on("serverStatus"), "router_status");
        replay(router.on("listCollections"), "catalog");
        replay(router.on("$collStats", "orders"), "sharded_stats");
        replay(router.on("$collStats", "readings"), "timeseries_stats");
        replay(router.on("$currentOp"), "operations");
        replay(router.on("dbStats"), "disks");
        replay(router.on("balancerStatus"), "balancer_status");
        replay(router.on("\"find\": \"collections\""), "sharded_collections");
        replay(router.on("\"find\": \"chunks\"", "$or"), "chunks");
        replay(router.on("\"find\": \"changelog\""), "changelog");
        replay(router.on("getLog"), "router_log");
    }

    private void replay(FakeServer.Rule rule, String name) {
        rule.answer(command -> reply(name));
    }
}
