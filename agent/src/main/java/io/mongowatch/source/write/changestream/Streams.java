package io.mongowatch.source.write.changestream;

import static java.util.stream.Collectors.joining;

import io.mongowatch.model.FeedSettings;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.model.Topology;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.parse.cluster.Privileges;
import io.mongowatch.parse.write.Sampling;
import io.mongowatch.source.RunningSource;
import io.mongowatch.source.write.FeedConsumer;
import io.mongowatch.source.write.FeedLink;
import io.mongowatch.source.write.FeedStream;
import io.mongowatch.source.write.Feeds;
import io.mongowatch.source.write.ReplyTurns;
import io.mongowatch.source.write.StreamScope;
import io.mongowatch.source.write.WriteFeed;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps one reader for each shard, or one merged reader, as the topology, the grants and the settings change. */
public final class Streams extends WriteFeed {
    private static final Logger LOG = LoggerFactory.getLogger(Streams.class);
    private static final int MAX_STREAMS = 500;

    private final Supplier<String> whyChosen;
    private final ReplyTurns turns;
    private boolean refused;
    private String note = "";

    /** @param whyChosen says why change streams are read in place of the oplog, if they are */
    public Streams(FeedLink link, FeedConsumer consumer, Supplier<String> whyChosen) {
        super(link, consumer);
        this.whyChosen = whyChosen;
        turns = ReplyTurns.single(link.scheduler());
    }

    @Override
    public void reconcile() {
        link.servers().privileges().ifPresent(this::reconcile);
    }

    private void reconcile(Privileges privileges) {
        Topology topology = link.engine().inventory().topology();
        List<String> databases = privileges.mayStream("")
                ? List.of("")
                : privileges.readableDatabases().stream()
                        .filter(privileges::mayStream)
                        .toList();
        boolean merged = topology.isSharded()
                && (refused
                        || link.engine().tuning().feed().mode() == FeedSettings.Mode.MERGED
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
        consumer.take(SourceHealth.lasting(
                Feeds.SPEC.name(),
                "",
                wanted.isEmpty() ? SourceHealth.State.BLIND : SourceHealth.State.GONE,
                Feeds.SPEC.missingGrant()));
        follow(wanted);
    }

    @Override
    protected RunningSource read(FeedStream stream) {
        return new StreamReader(link, this, stream, turns);
    }

    /** Half of the memory is shared out equally. Streams whose events do not fit their share take turns at the rest. */
    BatchSize batchSize(int eventLimitBytes, Sampling sampling) {
        return BatchSize.of(consumer.replyBytes() / 2, streams(), eventLimitBytes, sampling);
    }

    /** What keeps the feed from seeing everything, or empty. */
    String coverageNote() {
        return Stream.of(whyChosen.get(), note).filter(text -> !text.isEmpty()).collect(joining("; "));
    }

    void passThroughRefused(ServerError error) {
        if (!refused && consumer.isLive()) {
            LOG.warn("Per-shard streams were refused: {}. Reading one merged stream instead.", error.reason());
        }
        refused = true;
        reconcile();
    }
}
