package io.mongowatch.source.collection;

import static java.time.Duration.ofSeconds;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.parse.collection.SweepPage;
import io.mongowatch.schedule.Cadence;
import io.mongowatch.schedule.Priority;
import io.mongowatch.source.CollectionActivity;
import io.mongowatch.source.CollectionReads;
import io.mongowatch.source.EngineLink;
import java.util.Comparator;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.bson.BsonDocument;
import org.bson.BsonInt32;

/**
 * Measures the document that a slow update was caught at, or whose id the log gives with a refusal. A write to a full
 * document makes no event, so this is how one is found before the sweep comes to it.
 */
public final class WriteTargets {
    /** Just to copy a document near the limit takes longer than this. */
    private static final double SLOW_SECONDS = 0.002;

    private static final int MAX_TIME_MILLIS = 500;
    private static final int COLLECTIONS_AT_A_TIME = 10;
    private static final long REMEMBERED_MILLIS = 300_000;

    private final EngineLink engine;
    private final CollectionReads reads;
    private final CollectionActivity activity;
    private final Map<Integer, Long> measuredMillis = new BoundedMap<>(200);
    private final Cadence pace = Cadence.every(ofSeconds(3));

    public WriteTargets(EngineLink engine, CollectionReads reads, CollectionActivity activity) {
        this.engine = engine;
        this.reads = reads;
        this.activity = activity;
    }

    /** The filter is sent back to the server as it came, and only if an index answers it. It is not kept. */
    public void consider(Shape shape, Plan plan, double seconds, BsonDocument filter) {
        boolean cheap = plan.kind() == Plan.Kind.INDEX
                ? !plan.couldBeNarrowed(shape)
                : shape.equality().contains("_id");
        if (shape.verb().updates()
                && cheap
                && !filter.isEmpty()
                && seconds >= SLOW_SECONDS
                && !shape.text().contains("$")
                && !wasMeasured(shape.namespace(), filter)
                && pace.take(engine.now())) {
            measure(shape.namespace(), filter);
        }
    }

    /** Seeks an id that the log gave without its collection: in a few collections at a time, those in use first. */
    public void seek(String shard, BsonDocument filter) {
        Set<Namespace> used = activity.recentlyUsed();
        engine.inventory()
                .all(CollectionStats.class)
                .filter(stats -> !stats.isTimeSeries()
                        && Optional.ofNullable(stats.shards().get(shard))
                                .filter(part -> part.sizeBytes() >= DocumentId.LIMIT_BYTES / 2)
                                .isPresent())
                .map(CollectionStats::namespace)
                .filter(namespace -> !wasMeasured(namespace, filter))
                .sorted(Comparator.comparing(namespace -> !used.contains(namespace)))
                .limit(COLLECTIONS_AT_A_TIME)
                .forEach(namespace -> measure(namespace, filter));
    }

    private boolean wasMeasured(Namespace namespace, BsonDocument filter) {
        return engine.now() - measuredMillis.getOrDefault(Objects.hash(namespace, filter), 0L) <= REMEMBERED_MILLIS;
    }

    private void measure(Namespace namespace, BsonDocument filter) {
        measuredMillis.put(Objects.hash(namespace, filter), engine.now());
        SweepPage page = new SweepPage(namespace, engine.inventory().sharded().get(namespace), 1, false);
        BsonDocument command = page.firstMatching(filter).append("maxTimeMS", new BsonInt32(MAX_TIME_MILLIS));
        reads.lookUp(Priority.ROUTINE, namespace, command).onSuccess(rows -> {
            rows.forEach(page::take);
            page.largest(engine.now()).forEach(engine::emit);
        });
    }
}
