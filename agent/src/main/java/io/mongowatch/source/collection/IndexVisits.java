package io.mongowatch.source.collection;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.Index;
import io.mongowatch.model.collection.IndexRemoval;
import io.mongowatch.model.collection.IndexUse;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.source.SourceContext;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Decides whose indexes are read next. Advice to remove an index lapses with its counts, so a collection that has such
 * advice comes round twice a minute. The other repeats are spaced out, since each is a query to every member.
 */
final class IndexVisits {
    private static final long ADVISED_MILLIS = 30_000;
    private static final long IDLE_INDEX_MILLIS = 60_000;
    private static final long IN_USE_MILLIS = 300_000;
    private static final long REST_MILLIS = 6 * 3_600_000;
    private static final long ROUTINE_GAP_MILLIS = 10_000;
    private static final int HASTY_REPEATS = 5;

    private final SourceContext context;
    private final IndexReader reader;
    private final Map<Namespace, Visit> visits = new HashMap<>();
    private long routineDueMillis;

    private record Visit(long atMillis, long restMillis, boolean failed) {}

    IndexVisits(SourceContext context) {
        this.context = context;
        reader = new IndexReader(context);
    }

    /** Reads the collections that were never read, and the most overdue of the rest. */
    Future<Void> read(List<CollectionStats> busiestFirst) {
        visits.keySet().retainAll(context.inventory.collections().keySet());
        context.shapes.hints.takeNews().forEach(visits::remove);
        Set<Namespace> inUse = context.activity.recentlyUsed();
        List<Namespace> all =
                busiestFirst.stream().map(CollectionStats::namespace).toList();
        Stream<Namespace> unread =
                all.stream().filter(namespace -> !wasTried(namespace)).limit(context.examination.perRound(1));
        boolean hasty = context.examination.isHasty();
        boolean routineDue = hasty || context.now() >= routineDueMillis;
        List<Namespace> overdue = all.stream()
                .filter(namespace -> lateness(namespace, inUse) >= 1 && (routineDue || isAdvised(namespace)))
                .sorted(Comparator.comparingDouble(namespace -> -lateness(namespace, inUse)))
                .limit(hasty ? HASTY_REPEATS : 1)
                .toList();
        if (!overdue.stream().allMatch(this::isAdvised)) {
            routineDueMillis = context.now() + ROUTINE_GAP_MILLIS;
        }
        return SourceContext.inTurn(Stream.concat(unread, overdue.stream()).toList(), this::visit);
    }

    private boolean isAdvised(Namespace namespace) {
        Visit last = visits.get(namespace);
        return last != null && !last.failed() && last.restMillis() == ADVISED_MILLIS;
    }

    boolean wasTried(Namespace namespace) {
        return visits.containsKey(namespace);
    }

    /** The time since its last visit, as a multiple of its rest. */
    private double lateness(Namespace namespace, Set<Namespace> inUse) {
        Visit last = visits.get(namespace);
        if (last == null) {
            return 0;
        }
        long rest = inUse.contains(namespace) && !last.failed()
                ? Math.min(IN_USE_MILLIS, last.restMillis())
                : last.restMillis();
        return (double) (context.now() - last.atMillis()) / rest;
    }

    private Future<?> visit(Namespace namespace) {
        return reader.read(namespace).transform(result -> {
            if (result.succeeded()) {
                visits.put(namespace, new Visit(context.now(), restMillis(result.result()), false));
                context.emit(result.result());
            } else {
                ServerError error = ServerError.of(result.cause());
                visits.put(
                        namespace, new Visit(context.now(), error.isRefusal() ? IN_USE_MILLIS : ADVISED_MILLIS, true));
                context.emit(new ReadFailure(
                        IndexUse.class,
                        namespace,
                        error.code() == ServerError.UNAUTHORIZED ? "missing grant: indexStats" : error.reason()));
            }
            return Future.succeededFuture();
        });
    }

    private long restMillis(IndexUse use) {
        ShardedCollection sharded = context.inventory.sharded().get(use.subject());
        IndexRemoval removal = new IndexRemoval(use, sharded == null ? List.of() : sharded.keyFields(), use.atMillis());
        return use.indexes().stream()
                .mapToLong(index -> switch (removal.verdict(index)) {
                    case UNUSED, REDUNDANT -> ADVISED_MILLIS;
                    case TOO_EARLY, UNKNOWN, INCONSISTENT -> IDLE_INDEX_MILLIS;
                    case NEEDED -> index.hasAny(Index.Trait.BUILDING) ? IDLE_INDEX_MILLIS : REST_MILLIS;
                    case USED, HINTED -> REST_MILLIS;
                })
                .min()
                .orElse(REST_MILLIS);
    }
}
