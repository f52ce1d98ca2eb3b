package io.mongowatch.source.collection;

import io.mongowatch.model.Fact;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.schedule.BackgroundBudget;
import io.mongowatch.schedule.Steps;
import io.mongowatch.source.CollectionReads;
import io.mongowatch.source.EngineLink;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Takes a poll through the collections in turn. It knows when each was last tried, and how that ended.
 *
 * @param <T> what the poll keeps of a read, to choose the rest before the next
 */
final class Rotation<T> {
    private static final int MAX_TRIES = 3;
    private static final long RETRY_MILLIS = 10_000;

    private final EngineLink engine;
    private final Function<Throwable, String> reason;
    private final List<Class<? extends Fact>> kinds;

    /** Longest ago first. */
    private final Map<Namespace, Visit<T>> visits = new LinkedHashMap<>();

    private record Visit<T>(
            long atMillis, @Nullable T kept, @Nullable ServerError error, int failures) {}

    private record Due(CollectionStats stats, double atMillis) {}

    /** A failed read stands in place of these kinds of fact about its collection. */
    Rotation(EngineLink engine, Function<Throwable, String> reason, List<Class<? extends Fact>> kinds) {
        this.engine = engine;
        this.reason = reason;
        this.kinds = kinds;
    }

    /** Forgets all other collections. */
    void retain(Set<Namespace> wanted) {
        visits.keySet().retainAll(wanted);
    }

    void forget(Namespace namespace) {
        visits.remove(namespace);
    }

    /** Forgets all other collections, and returns those whose documents may be read. The rest count as refused. */
    List<CollectionStats> retainReadable(List<CollectionStats> wanted, CollectionReads reads) {
        retain(wanted.stream().map(CollectionStats::namespace).collect(Collectors.toSet()));
        List<CollectionStats> readable = new ArrayList<>();
        for (CollectionStats stats : wanted) {
            Future<Void> allowed = reads.ifAllowed(stats.namespace(), "find");
            if (allowed.succeeded()) {
                readable.add(stats);
            } else if (error(stats.namespace()).isEmpty()) {
                note(stats.namespace(), allowed.mapEmpty());
            }
        }
        return readable;
    }

    /** Those that were never tried, in the order given, and then those that have had their rest, most overdue first. */
    Stream<CollectionStats> due(List<CollectionStats> readable, ToDoubleFunction<CollectionStats> restMillis) {
        return readable.stream()
                .map(stats -> new Due(
                        stats,
                        wasTried(stats.namespace())
                                ? triedMillis(stats.namespace())
                                        + Math.min(restMillis.applyAsDouble(stats), retryMillis(stats.namespace()))
                                : Double.NEGATIVE_INFINITY))
                .filter(due -> due.atMillis() <= engine.now())
                .sorted(Comparator.comparingDouble(Due::atMillis))
                .map(Due::stats);
    }

    /** Sight returns soon after a short outage, and a read that keeps failing is tried ever more seldom. */
    private double retryMillis(Namespace namespace) {
        return isWorthARetry(namespace) ? (double) RETRY_MILLIS * failures(namespace) : Double.POSITIVE_INFINITY;
    }

    private boolean isWorthARetry(Namespace namespace) {
        return error(namespace).filter(error -> !error.isRefusal()).isPresent();
    }

    /** Reads collections one after another. It succeeds however they end. */
    Future<Void> visit(Stream<CollectionStats> chosen, Function<CollectionStats, Future<T>> read) {
        return Steps.inTurn(chosen.toList(), stats -> note(stats.namespace(), read.apply(stats)));
    }

    /**
     * Records how a read ends, and gives its error. A collection that is gone is no error, and a read that the budget
     * did not admit is no try.
     */
    Future<Optional<ServerError>> note(Namespace namespace, Future<T> read) {
        long began = engine.now();
        return read.transform(result -> {
            if (result.cause() instanceof BackgroundBudget.Spent) {
                return Future.succeededFuture(Optional.empty());
            }
            Optional<ServerError> error = Optional.ofNullable(result.cause())
                    .map(ServerError::of)
                    .filter(found -> found.code() != ServerError.NAMESPACE_NOT_FOUND);
            int failures = error.isEmpty() ? 0 : failures(namespace) + 1;
            visits.remove(namespace);
            visits.put(namespace, new Visit<>(began, result.result(), error.orElse(null), failures));
            error.ifPresent(found -> kinds.forEach(
                    kind -> engine.emit(new ReadFailure(kind, namespace, reason.apply(found), found.obstacle()))));
            return Future.succeededFuture(error);
        });
    }

    private Optional<Visit<T>> last(Namespace namespace) {
        return Optional.ofNullable(visits.get(namespace));
    }

    /** What the last read gave, unless it failed. */
    Optional<T> kept(Namespace namespace) {
        return last(namespace).map(Visit::kept);
    }

    Optional<ServerError> error(Namespace namespace) {
        return last(namespace).map(Visit::error);
    }

    boolean wasTried(Namespace namespace) {
        return visits.containsKey(namespace);
    }

    /** Zero for a collection that was never tried. */
    long triedMillis(Namespace namespace) {
        return last(namespace).map(Visit::atMillis).orElse(0L);
    }

    /** Whether it was tried, and the last try did not fail. */
    boolean wasRead(Namespace namespace) {
        return wasTried(namespace) && error(namespace).isEmpty();
    }

    /** How many of its last reads have failed in a row. */
    int failures(Namespace namespace) {
        return last(namespace).map(Visit::failures).orElse(0);
    }

    /** Whether a check should stop waiting for it to be read. */
    boolean isGivenUp(Namespace namespace) {
        return failures(namespace) >= MAX_TRIES
                || error(namespace).filter(ServerError::isRefusal).isPresent();
    }

    /** Whether it has been read or given up. */
    boolean isSettled(Namespace namespace) {
        return wasRead(namespace) || isGivenUp(namespace);
    }

    /** The collections whose failure is worth another try soon, longest waiting first. */
    List<Namespace> toRetry() {
        return visits.keySet().stream().filter(this::isWorthARetry).toList();
    }

    /** The poll's result: a failure if none of the collections tried can be read, else a note. */
    Future<String> verdict() {
        List<ServerError> errors = visits.values().stream()
                .flatMap(visit -> Stream.ofNullable(visit.error()))
                .toList();
        if (errors.isEmpty()) {
            return Future.succeededFuture("");
        }
        return errors.size() == visits.size()
                ? Future.failedFuture(errors.get(0))
                : Future.succeededFuture(
                        errors.size() + " of " + visits.size() + " collections: " + reason.apply(errors.get(0)));
    }
}
