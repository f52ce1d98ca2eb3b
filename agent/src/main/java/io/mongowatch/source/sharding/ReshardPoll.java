package io.mongowatch.source.sharding;

import static io.mongowatch.mongo.Commands.array;
import static io.mongowatch.mongo.Commands.doc;
import static io.mongowatch.mongo.Commands.fields;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.sharding.Reshards;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.sharding.CollectionEntry;
import io.mongowatch.parse.sharding.ReshardParser;
import io.mongowatch.schedule.Priority;
import io.mongowatch.schedule.Steps;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.Servers;
import io.mongowatch.source.SourceSpec;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.bson.BsonDocument;
import org.bson.BsonInt32;

/** Follows reshards. The phase comes from the config database, because mongos does not list the coordinator. */
public final class ReshardPoll implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("reshard")
            .offers(Reshards.class)
            .needs(Grant.Resource.CONFIG, "find")
            .needs(Grant.Resource.CLUSTER, "inprog")
            .uses(Grant.Resource.DATABASES, "dbStats")
            .onlyWhenSharded()
            .easedWhenQuiet()
            .polled(ofSeconds(3));

    /** A quiesced reshard is over; its document only lingers for a retrying client. */
    private static final BsonDocument COORDINATORS = Commands.find(
                    "reshardingOperations",
                    doc("state", doc("$nin", array("quiesced", "done"))),
                    fields("ns", "state", "donorShards", "recipientShards.id", "provenance"))
            .append("limit", new BsonInt32(20));

    /** A server's time is read a little differently at each poll. */
    private static final long SAME_COMMIT_MILLIS = 1000;

    private final EngineLink engine;
    private final Servers servers;
    private final Changelog changelog;
    private final Map<Namespace, Reshards.Committed> committed = new BoundedMap<>(100);

    public ReshardPoll(EngineLink engine, Servers servers, Changelog changelog) {
        this.engine = engine;
        this.servers = servers;
        this.changelog = changelog;
    }

    @Override
    public Future<String> read() {
        List<Reshards.Running> running = new ArrayList<>();
        return router().list("config", COORDINATORS)
                .compose(coordinators -> Steps.inTurn(
                        coordinators.stream()
                                .filter(entry -> engine.tuning().watches(ReshardParser.namespace(entry)))
                                .toList(),
                        entry -> describe(entry).onSuccess(running::add)))
                // Read second, so that a reshard which has just left the list is already logged as aborted.
                .compose(done -> changelog.refresh())
                .compose(done -> readNewKeys(running))
                .map(done -> {
                    engine.emit(
                            new Reshards(engine.now(), running, changelog.aborted(), List.copyOf(committed.values())));
                    return "";
                });
    }

    /** The routing table is polled too seldom to have the key of a reshard that has only just ended. */
    private Future<Void> readNewKeys(List<Reshards.Running> running) {
        List<Map.Entry<Namespace, Long>> unread = changelog.committedMillis().entrySet().stream()
                .filter(commit ->
                        running.stream().noneMatch(each -> each.namespace().equals(commit.getKey())))
                .filter(commit -> Optional.ofNullable(committed.get(commit.getKey()))
                        .filter(known -> commit.getValue() - known.atMillis() < SAME_COMMIT_MILLIS)
                        .isEmpty())
                .toList();
        return Steps.inTurn(unread, commit -> readKey(commit.getKey(), commit.getValue()));
    }

    private Future<String> readKey(Namespace namespace, long committedMillis) {
        return router().first(
                        "config",
                        Commands.find("collections", doc("_id", namespace.toString()), fields("key", "unsplittable")))
                .map(entry -> new CollectionEntry(entry).keyInWords())
                .onSuccess(key -> committed.put(namespace, new Reshards.Committed(namespace, committedMillis, key)));
    }

    private Future<Reshards.Running> describe(Reply coordinator) {
        Namespace namespace = ReshardParser.namespace(coordinator);
        return router().operations(
                        doc("allUsers", true, "localOps", false),
                        doc("$match", doc("type", "op", "originatingCommand.reshardCollection", namespace.toString())),
                        doc("$project", doc("originatingCommand", 0)))
                .compose(rows -> router().run(namespace.database(), doc("dbStats", 1))
                        .otherwise(Reply.EMPTY)
                        .map(disks -> ReshardParser.parse(engine.topology(), coordinator, rows, disks)));
    }

    private Gateway router() {
        return servers.router(Priority.ROUTINE);
    }
}
