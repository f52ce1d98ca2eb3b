package io.mongowatch.source.write;

import io.mongowatch.model.FeedSettings;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.write.CollectionRemoval;
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.KnownLogins;
import io.mongowatch.model.write.UnknownEntries;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.source.Grant;
import io.mongowatch.source.RunningSource;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.SourceSpec;
import io.mongowatch.source.write.changestream.Streams;
import io.mongowatch.source.write.oplog.OplogFeed;
import io.vertx.core.Future;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Runs the feed that the settings ask for. While the oplog is refused it runs change streams, and asks again now and then. */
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
            .runBy(context -> new Feeds(context, new LiveConsumer(context)));

    private static final Logger LOG = LoggerFactory.getLogger(Feeds.class);
    private static final long RETRY_MILLIS = 60_000;

    private final SourceContext context;
    private final FeedConsumer consumer;
    private @Nullable WriteFeed feed;

    /** Why the oplog is not read although it is wanted; empty otherwise. */
    private String refusal = "";

    private long retryMillis;

    public Feeds(SourceContext context, FeedConsumer consumer) {
        this.context = context;
        this.consumer = consumer;
    }

    @Override
    public void reconcile() {
        boolean wanted = context.tuning().feed().mode() == FeedSettings.Mode.OPLOG;
        refusal = wanted ? refusal : "";
        boolean oplog = wanted && refusal.isEmpty();
        WriteFeed running = feed;
        if (running == null || oplog != running instanceof OplogFeed) {
            stop();
            running = oplog
                    ? new OplogFeed(context, consumer, this::refused)
                    : new Streams(context, consumer, () -> refusal);
            feed = running;
        }
        running.reconcile();
        if (!refusal.isEmpty() && context.now() >= retryMillis) {
            retryMillis = context.now() + RETRY_MILLIS;
            OplogFeed.check(context).onSuccess(readable -> {
                LOG.atLevel(consumer.isLive() ? Level.INFO : Level.DEBUG).log("The oplog can be read now");
                refusal = "";
            });
        }
    }

    private void refused(String why) {
        refusal = "reading change streams, because " + why;
        retryMillis = context.now() + RETRY_MILLIS;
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
