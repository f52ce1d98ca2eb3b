package io.mongowatch.source.operation;

import static java.time.Duration.ofSeconds;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.load.MemberWork;
import io.mongowatch.model.operation.CachedPlans;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.parse.operation.PlanCacheParser;
import io.mongowatch.source.CollectionReads;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.SourceSpec;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.Map;
import org.bson.BsonDocument;

/**
 * Reads the plan caches of the busy collections in turn. A quick query is seldom caught running, so this is often the
 * only record of the plan that it had before it became slow.
 */
public final class PlanCachePoll implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("plan_cache")
            .offers(CachedPlans.class)
            .uses(Grant.Resource.DATABASES, "planCacheRead")
            .polled(ofSeconds(2));

    private static final double LEAST_PER_SECOND = 1;
    private static final long REST_MILLIS = 20_000;
    private static final long EMPTY_REST_MILLIS = 60_000;
    private static final long FAILED_REST_MILLIS = 600_000;

    /** The server writes out every entry, and a large cache is read the less often for it. */
    private static final int REST_FACTOR = 1000;

    private final EngineLink engine;
    private final CollectionReads reads;
    private final Map<Namespace, Long> dueMillis = new BoundedMap<>(500);
    private String note = "";

    public PlanCachePoll(EngineLink engine, CollectionReads reads) {
        this.engine = engine;
        this.reads = reads;
    }

    @Override
    public Future<String> read() {
        return engine.inventory()
                .all(MemberWork.class)
                .filter(work -> work.primary() && !work.sinceStart() && work.isCurrent(engine.now()))
                .flatMap(work -> work.traffic().entrySet().stream()
                        .filter(done -> done.getKey().isOfOneCollection()
                                && done.getValue().count() >= LEAST_PER_SECOND * work.seconds()))
                .map(done -> done.getKey().namespace())
                .filter(namespace -> dueMillis.getOrDefault(namespace, Long.MIN_VALUE) <= engine.now())
                .min(Comparator.comparingLong(namespace -> dueMillis.getOrDefault(namespace, Long.MIN_VALUE)))
                .map(this::read)
                .orElseGet(() -> Future.succeededFuture(note));
    }

    /** No verdict needs it, so a failure is only noted. */
    private Future<String> read(Namespace namespace) {
        long began = engine.now();
        BsonDocument command =
                Commands.aggregate(namespace.collection(), PlanCacheParser.STAGES.toArray(BsonDocument[]::new));
        return reads.ifAllowed(namespace, "planCacheRead")
                .compose(allowed -> reads.describe(namespace, command))
                .map(rows -> {
                    engine.emit(PlanCacheParser.parse(engine.now(), namespace, rows));
                    long rest = Math.min(FAILED_REST_MILLIS, REST_FACTOR * (engine.now() - began));
                    dueMillis.put(namespace, began + Math.max(rest, rows.isEmpty() ? EMPTY_REST_MILLIS : REST_MILLIS));
                    note = "";
                    return note;
                })
                .otherwise(failure -> {
                    boolean refused = ServerError.of(failure).isRefusal();
                    dueMillis.put(namespace, began + (refused ? EMPTY_REST_MILLIS : FAILED_REST_MILLIS));
                    note = refused ? "without planCacheRead, the earlier plan of a quick query may not be known" : "";
                    return note;
                });
    }
}
