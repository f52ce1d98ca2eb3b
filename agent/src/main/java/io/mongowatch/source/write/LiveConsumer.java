package io.mongowatch.source.write;

import io.mongowatch.model.Bookmarks;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.write.ResumePoint;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.source.CollectionActivity;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Supplier;
import org.bson.BsonDocument;

/** Hands a feed's observations to the engine, and tells the polls where there is something to see. */
public final class LiveConsumer implements FeedConsumer {
    private final FeedLink link;
    private final CollectionActivity activity;
    private final Bookmarks bookmarks;
    private final Supplier<BsonDocument> comment;

    public LiveConsumer(
            FeedLink link, CollectionActivity activity, Bookmarks bookmarks, Supplier<BsonDocument> comment) {
        this.link = link;
        this.activity = activity;
        this.bookmarks = bookmarks;
        this.comment = comment;
    }

    @Override
    public boolean isLive() {
        return true;
    }

    @Override
    public BsonDocument comment() {
        return comment.get();
    }

    @Override
    public long replyBytes() {
        return link.engine().inventory().memory().replyBytes();
    }

    @Override
    public Map<String, ResumePoint> positions() {
        return bookmarks.streams();
    }

    @Override
    public ResumePoint start(String shard) {
        return new ResumePoint(link.servers().clocks().presentClusterTime(shard), 0);
    }

    @Override
    public ResumePoint afterLoss(String shard, ResumePoint lost, OptionalLong oldestClusterTime) {
        return new ResumePoint(Math.max(start(shard).clusterTime(), oldestClusterTime.orElse(0)), 0);
    }

    @Override
    public Sink open(StreamScope stream) {
        return this::take;
    }

    @Override
    public void take(Observation observation) {
        if (observation instanceof WriteBatch batch) {
            noteUse(batch.events());
        } else if (observation instanceof SourceHealth health && health.state() == SourceHealth.State.BLIND) {
            link.scheduler().streamed(true);
        }
        link.engine().emit(observation);
        if (observation instanceof CollectionGone gone) {
            activity.dropped(gone.namespace());
        }
    }

    private void noteUse(List<Write> writes) {
        link.scheduler().streamed(!writes.isEmpty());
        Namespace run = null;
        for (Write write : writes) {
            if (!write.namespace().equals(run)) {
                run = write.namespace();
                activity.used(run);
            }
        }
    }
}
