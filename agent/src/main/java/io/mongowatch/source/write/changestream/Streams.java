package io.mongowatch.source.write.changestream;

import static java.util.Objects.requireNonNull;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.model.Topology;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Privileges;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.SourceSpec;
import io.mongowatch.source.write.WriteFeed;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.bson.BsonDocument;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps one reader for each shard, or one merged reader, as the topology, the grants and the settings change. */
public final class Streams implements WriteFeed, StreamOwner {
    public static final SourceSpec SPEC = SourceSpec.named("stream")
            .offers(WriteBatch.class)
            .offers(Gap.class)
            .offers(CollectionGone.class)
            .needs(Grant.Resource.DATABASES, "find", "changeStream")
            .onlyWithAnOplog()
            .runBy(Streams::new);

    private static final Logger LOG = LoggerFactory.getLogger(Streams.class);
    private static final int MAX_STREAMS = 500;

    private final SourceContext context;

    private final Map<StreamScope, StreamReader> readers = new HashMap<>();
    private final ReplyBudget replies = new ReplyBudget(Runtime.getRuntime().maxMemory());
    private boolean refused;
    private String note = "";

    Streams(SourceContext context) {
        this.context = context;
    }

    @Override
    public void reconcile() {
        Privileges privileges = context.privileges;
        if (privileges == null) {
            return;
        }
        Topology topology = context.inventory.topology();
        List<String> databases = privileges.mayStream("")
                ? List.of("")
                : privileges.readableDatabases().stream()
                        .filter(privileges::mayStream)
                        .toList();
        boolean merged = topology.isSharded()
                && (refused
                        || context.tuning().mergedStream()
                        || topology.shards().isEmpty()
                        || databases.size() * topology.shards().size() > MAX_STREAMS);
        List<String> shards = merged
                ? List.of("")
                : topology.shards().stream().map(Topology.Shard::name).toList();
        List<StreamScope> wanted = databases.stream()
                .flatMap(database ->
                        shards.stream().map(shard -> new StreamScope(database, shard, topology.isSharded() && !merged)))
                .limit(MAX_STREAMS)
                .toList();
        note = databases.contains("")
                ? ""
                : "only " + String.join(", ", databases) + "; elsewhere " + SPEC.missingGrant();
        context.emit(SourceHealth.lasting(
                SPEC.name(),
                "",
                wanted.isEmpty() ? SourceHealth.State.BLIND : SourceHealth.State.GONE,
                SPEC.missingGrant()));
        if (readers.keySet().equals(Set.copyOf(wanted))) {
            return;
        }
        carryOver(wanted);
        List.copyOf(readers.keySet()).stream()
                .filter(scope -> !wanted.contains(scope))
                .forEach(scope -> requireNonNull(readers.remove(scope)).stop());
        wanted.forEach(
                scope -> readers.computeIfAbsent(scope, unused -> new StreamReader(context, scope, this, replies)));
    }

    /** Positions do not translate between merged and per-shard streams, so that change is a gap. */
    private void carryOver(List<StreamScope> wanted) {
        Set<String> saved = context.bookmarks.streams().keySet();
        boolean had = !saved.isEmpty();
        saved.retainAll(wanted.stream().map(StreamScope::name).toList());
        if (had && saved.isEmpty()) {
            context.emit(new Gap("", Gap.Reason.TAKEOVER));
        }
    }

    @Override
    public Future<Void> stop() {
        return Future.join(readers.values().stream().map(StreamReader::stop).toList())
                .mapEmpty();
    }

    @Override
    public BsonDocument comment() {
        return context.cursorComment;
    }

    @Override
    public int streams() {
        return readers.size();
    }

    @Override
    public String coverageNote() {
        return note;
    }

    @Override
    public void passThroughRefused(ServerError error) {
        if (!refused) {
            LOG.warn("Per-shard streams were refused: {}. Reading one merged stream instead.", error.reason());
        }
        refused = true;
        reconcile();
    }

    @Override
    public void noticed(Namespace namespace, boolean gone) {
        if (gone) {
            context.emit(new CollectionGone(namespace));
            context.activity.dropped(namespace);
        } else {
            context.activity.used(namespace);
        }
    }
}
