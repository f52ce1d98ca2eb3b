package io.mongowatch.source.collection;

import static java.time.Duration.ofSeconds;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.Index;
import io.mongowatch.model.collection.IndexRemoval;
import io.mongowatch.model.collection.IndexUse;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.schedule.Cadence;
import io.mongowatch.schedule.Steps;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.Examination;
import io.mongowatch.source.operation.Hints;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Decides whose indexes are read next. Advice to remove an index lapses with its counts, so a collection that has such
 * advice comes round twice a minute. The other repeats are spaced out, since each is a query to every member.
 */
public final class IndexVisits {
    private static final long ADVISED_MILLIS = 30_000;
    private static final long IDLE_INDEX_MILLIS = 60_000;
    private static final long IN_USE_MILLIS = 300_000;
    private static final long REST_MILLIS = 6 * 3_600_000;
    private static final int HASTY_REPEATS = 5;

    private final EngineLink engine;
    private final IndexReader reader;
    private final Hints hints;
    private final Examination examination;
    private final Cadence routine = Cadence.every(ofSeconds(10));

    /** Keeps the rest that each collection is to have. */
    private final Rotation<Long> rotation;

    public IndexVisits(EngineLink engine, IndexReader reader, Hints hints, Examination examination) {
        this.engine = engine;
        this.reader = reader;
        this.hints = hints;
        this.examination = examination;
        rotation = new Rotation<>(engine, IndexVisits::reason, List.of(IndexUse.class));
    }

    private static String reason(Throwable failure) {
        ServerError error = ServerError.of(failure);
        return error.code() == ServerError.UNAUTHORIZED ? "missing grant: indexStats" : error.reason();
    }

    /** Reads the collections that were never read, and the most overdue of the rest. */
    Future<Void> read(List<CollectionStats> busiestFirst, Set<Namespace> inUse) {
        rotation.retain(engine.inventory().collections().keySet());
        hints.takeNews().forEach(rotation::forget);
        List<Namespace> all =
                busiestFirst.stream().map(CollectionStats::namespace).toList();
        Stream<Namespace> unread =
                all.stream().filter(namespace -> !wasTried(namespace)).limit(examination.perRound(1));
        boolean routineDue = examination.isHasty() || routine.isDue(engine.now());
        List<Namespace> overdue = all.stream()
                .filter(namespace -> wasTried(namespace) && (routineDue || isAdvised(namespace)))
                .filter(namespace -> lateness(namespace, inUse) >= 1)
                .sorted(Comparator.comparingDouble(namespace -> -lateness(namespace, inUse)))
                .limit(examination.isHasty() ? HASTY_REPEATS : 1)
                .toList();
        if (!overdue.stream().allMatch(this::isAdvised)) {
            routine.rest(engine.now());
        }
        return Steps.inTurn(
                Stream.concat(unread, overdue.stream()).toList(),
                namespace -> rotation.note(
                        namespace,
                        reader.read(namespace).onSuccess(engine::emit).map(this::restMillis)));
    }

    private boolean isAdvised(Namespace namespace) {
        return rotation.kept(namespace).equals(Optional.of(ADVISED_MILLIS));
    }

    boolean wasTried(Namespace namespace) {
        return rotation.wasTried(namespace);
    }

    /** The time since its last visit, as a multiple of its rest. */
    private double lateness(Namespace namespace, Set<Namespace> inUse) {
        boolean refused =
                rotation.error(namespace).filter(ServerError::isRefusal).isPresent();
        long rest = rotation.kept(namespace).orElse(refused ? IN_USE_MILLIS : ADVISED_MILLIS);
        double waited = (double) (engine.now() - rotation.triedMillis(namespace));
        return waited / (inUse.contains(namespace) ? Math.min(IN_USE_MILLIS, rest) : rest);
    }

    private long restMillis(IndexUse use) {
        ShardedCollection sharded = engine.inventory().sharded().get(use.subject());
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
