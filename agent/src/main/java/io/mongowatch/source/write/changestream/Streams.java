package io.mongowatch.source.write.changestream;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.mongowatch.model.FeedSettings;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.model.Topology;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.source.Privileges;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.write.FeedConsumer;
import io.mongowatch.source.write.Feeds;
import io.mongowatch.source.write.SavedPositions;
import io.mongowatch.source.write.StreamScope;
import io.mongowatch.source.write.WriteFeed;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps one reader for each shard, or one merged reader, as the topology, the grants and the settings change. */
public final class Streams implements WriteFeed, StreamOwner {

    private static final Logger LOG = LoggerFactory.getLogger(Streams.class);
    private static final int MAX_STREAMS = 500;

    private final SourceContext context;
    private final FeedConsumer consumer;
    private final Supplier<String> whyChosen;

    private final Map<StreamScope, StreamReader> readers = new HashMap<>();
    private final ReplyBudget replies;
    private boolean refused;
    private String note = "";

    /** @param whyChosen says why change streams are read in place of the oplog, if they are */
    public Streams(SourceContext context, FeedConsumer consumer, Supplier<String> whyChosen) {
        this.context = context;
        this.consumer = consumer;
        this.whyChosen = whyChosen;
        replies = new ReplyBudget(consumer.isLive() ? context.heapBytes : context.heapBytes / 2);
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
                        || context.tuning().feed().mode() == FeedSettings.Mode.MERGED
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
                : "only " + String.join(", ", databases) + "; elsewhere " + Feeds.SPEC.missingGrant();
        consumer.take(
                StreamScope.FEED,
                SourceHealth.lasting(
                        Feeds.SPEC.name(),
                        "",
                        wanted.isEmpty() ? SourceHealth.State.BLIND : SourceHealth.State.GONE,
                        Feeds.SPEC.missingGrant()));
        if (readers.keySet().equals(Set.copyOf(wanted))) {
            return;
        }
        SavedPositions.carryOver(consumer, wanted);
        List.copyOf(readers.keySet()).stream()
                .filter(scope -> !wanted.contains(scope))
                .forEach(scope -> requireNonNull(readers.remove(scope)).stop());
        wanted.forEach(scope ->
                readers.computeIfAbsent(scope, unused -> new StreamReader(context, scope, this, consumer, replies)));
    }

    @Override
    public Future<Void> stop() {
        return Future.join(readers.values().stream().map(StreamReader::stop).toList())
                .mapEmpty();
    }

    @Override
    public int streams() {
        return readers.size();
    }

    @Override
    public String coverageNote() {
        return Stream.of(whyChosen.get(), note).filter(text -> !text.isEmpty()).collect(joining("; "));
    }

    @Override
    public void passThroughRefused(ServerError error) {
        if (!refused && consumer.isLive()) {
            LOG.warn("Per-shard streams were refused: {}. Reading one merged stream instead.", error.reason());
        }
        refused = true;
        reconcile();
    }
}
