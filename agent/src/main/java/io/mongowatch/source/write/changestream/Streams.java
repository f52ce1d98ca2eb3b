package io.mongowatch.source.write.changestream;

import static java.util.Objects.requireNonNull;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Source;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.model.Topology;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.write.Gap;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.source.Privileges;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.collection.CatalogPoll;
import io.mongowatch.source.collection.StatsPoll;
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
    private static final Logger LOG = LoggerFactory.getLogger(Streams.class);
    private static final int MAX_STREAMS = 500;

    private final SourceContext context;
    private final BsonDocument comment;
    private final CatalogPoll catalog;
    private final StatsPoll stats;
    private final Map<StreamScope, StreamReader> readers = new HashMap<>();
    private final ReplyBudget replies = new ReplyBudget(Runtime.getRuntime().maxMemory());
    private boolean refused;
    private String note = "";

    public Streams(SourceContext context, BsonDocument comment, CatalogPoll catalog, StatsPoll stats) {
        this.context = context;
        this.comment = comment;
        this.catalog = catalog;
        this.stats = stats;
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
                : "only " + String.join(", ", databases) + "; elsewhere " + Source.STREAM.missingGrant();
        context.emit(SourceHealth.lasting(
                Source.STREAM,
                "",
                wanted.isEmpty() ? SourceHealth.State.BLIND : SourceHealth.State.GONE,
                Source.STREAM.missingGrant()));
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
        return comment;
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
            catalog.dropped(namespace);
        } else {
            catalog.noticed(namespace);
        }
        stats.noticed(namespace);
    }
}
