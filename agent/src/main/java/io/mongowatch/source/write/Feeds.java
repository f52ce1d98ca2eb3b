package io.mongowatch.source.write;

import static java.time.Duration.ofMinutes;

import io.mongowatch.model.FeedSettings;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.write.CollectionRemoval;
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.KnownLogins;
import io.mongowatch.model.write.UnknownEntries;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.schedule.Cadence;
import io.mongowatch.source.Grant;
import io.mongowatch.source.RunningSource;
import io.mongowatch.source.SourceSpec;
import io.mongowatch.source.write.changestream.Streams;
import io.mongowatch.source.write.oplog.OplogFeed;
import io.vertx.core.Future;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * Runs the feed that the settings ask for. While the oplog is refused it runs change streams, and asks again now and
 * then.
 */
public final class Feeds implements RunningSource {
    public static final SourceSpec SPEC = SourceSpec.named("stream")
            .offers(WriteBatch.class)
            .offers(Gap.class)
            .offers(CollectionGone.class)
            .offers(CollectionRemoval.class)
            .offers(KnownLogins.class)
            .offers(UnknownEntries.class)
            .needs(Grant.Resource.DATABASES, "find", "changeStream")
            .onlyWithAnOplog()
            .continuous();

    private static final Logger LOG = LoggerFactory.getLogger(Feeds.class);

    private final FeedLink link;
    private final FeedConsumer consumer;
    private final Cadence retries = Cadence.every(ofMinutes(1));
    private @Nullable WriteFeed feed;

    /** Why the oplog is not read although it is wanted; empty otherwise. */
    private String refusal = "";

    public Feeds(FeedLink link, FeedConsumer consumer) {
        this.link = link;
        this.consumer = consumer;
    }

    @Override
    public void reconcile() {
        boolean wanted = link.engine().tuning().feed().mode() == FeedSettings.Mode.OPLOG;
        refusal = wanted ? refusal : "";
        boolean oplog = wanted && refusal.isEmpty();
        WriteFeed running = feed;
        if (running == null || oplog != running instanceof OplogFeed) {
            stop();
            running = oplog ? new OplogFeed(link, consumer, this::refused) : new Streams(link, consumer, () -> refusal);
            feed = running;
        }
        running.reconcile();
        if (!refusal.isEmpty() && retries.take(link.engine().now())) {
            OplogFeed.check(link.servers()).onSuccess(readable -> {
                LOG.atLevel(consumer.isLive() ? Level.INFO : Level.DEBUG).log("The oplog can be read now");
                refusal = "";
            });
        }
    }

    private void refused(String why) {
        refusal = "reading change streams, because " + why;
        retries.rest(link.engine().now());
        LOG.atLevel(consumer.isLive() ? Level.WARN : Level.DEBUG).log("Reading change streams, because {}", why);
        reconcile();
    }

    public boolean readsOplog() {
        return feed instanceof OplogFeed;
    }

    @Override
    public Future<Void> stop() {
        return feed == null ? Future.succeededFuture() : feed.stop();
    }
}
