package io.mongowatch.source.write;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.write.ResumePoint;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.source.SourceContext;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.bson.BsonDocument;

/** Hands a feed's observations to the engine, and tells the polls where there is something to see. */
public final class LiveConsumer implements FeedConsumer {
    private final SourceContext context;

    public LiveConsumer(SourceContext context) {
        this.context = context;
    }

    @Override
    public boolean isLive() {
        return true;
    }

    @Override
    public BsonDocument comment() {
        return context.cursorComment;
    }

    @Override
    public Map<String, ResumePoint> positions() {
        return context.bookmarks.streams();
    }

    @Override
    public ResumePoint start(String shard) {
        return new ResumePoint(context.clocks.presentClusterTime(shard), 0);
    }

    @Override
    public ResumePoint afterLoss(String shard, ResumePoint lost, OptionalLong oldestClusterTime) {
        return new ResumePoint(Math.max(start(shard).clusterTime(), oldestClusterTime.orElse(0)), 0);
    }

    @Override
    public Future<Void> whenWanted(StreamScope stream) {
        return Future.succeededFuture();
    }

    @Override
    public void take(StreamScope stream, Observation observation) {
        if (observation instanceof WriteBatch batch) {
            noteUse(batch.events());
        } else if (observation instanceof SourceHealth health && health.state() == SourceHealth.State.BLIND) {
            context.streamed(true);
        }
        context.emit(observation);
        if (observation instanceof CollectionGone gone) {
            context.activity.dropped(gone.namespace());
        }
    }

    private void noteUse(List<Write> writes) {
        context.streamed(!writes.isEmpty());
        Namespace run = null;
        for (Write write : writes) {
            if (!write.namespace().equals(run)) {
                run = write.namespace();
                context.activity.used(run);
            }
        }
    }
}
