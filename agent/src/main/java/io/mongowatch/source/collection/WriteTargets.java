package io.mongowatch.source.collection;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.source.SourceContext;
import java.util.Map;
import java.util.Objects;
import org.bson.BsonDocument;
import org.bson.BsonInt32;

/**
 * Measures the document that a slow update was caught at. A write to a full document is slow, makes no event, and on most
 * versions no line in the log either, so this is how one is found before the sweep comes to it.
 */
public final class WriteTargets {
    /** Just to copy a document near the limit takes longer than this. */
    private static final double SLOW_SECONDS = 0.002;

    private static final int MAX_TIME_MILLIS = 500;
    private static final long REST_MILLIS = 3000;
    private static final long REMEMBERED_MILLIS = 300_000;

    private final SourceContext context;
    private final Map<Integer, Long> measuredMillis = new BoundedMap<>(200);
    private long dueMillis;

    public WriteTargets(SourceContext context) {
        this.context = context;
    }

    /** The filter is sent back to the server as it came, and only if an index answers it. It is not kept. */
    public void consider(Shape shape, Plan plan, double seconds, BsonDocument filter) {
        long now = context.now();
        boolean cheap = plan.kind() == Plan.Kind.INDEX
                ? !plan.couldBeNarrowed(shape)
                : shape.equality().contains("_id");
        if (!shape.verb().updates()
                || !cheap
                || filter.isEmpty()
                || seconds < SLOW_SECONDS
                || now < dueMillis
                || shape.text().contains("$")) {
            return;
        }
        Namespace namespace = shape.namespace();
        int hash = Objects.hash(namespace, filter);
        if (now - measuredMillis.getOrDefault(hash, 0L) > REMEMBERED_MILLIS) {
            measuredMillis.put(hash, now);
            dueMillis = now + REST_MILLIS;
            SweepPage page =
                    new SweepPage(namespace, context.inventory.sharded().get(namespace), 1);
            context.ifReadable(namespace)
                    .compose(allowed -> context.broadcast(
                            namespace,
                            page.firstMatching(filter).append("maxTimeMS", new BsonInt32(MAX_TIME_MILLIS)),
                            page::take))
                    .onSuccess(done -> page.largest(context.now()).forEach(context::emit));
        }
    }
}
