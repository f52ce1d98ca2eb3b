package io.mongowatch.source;

import static java.util.Objects.requireNonNullElse;

import io.mongowatch.model.Fact;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.mongo.ServerError;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a poll that reads collections in turn knows of each: when it was last tried, and whether that failed. */
public final class Rotation {
    private static final int MAX_TRIES = 3;

    private final EngineLink engine;
    private final CollectionReads reads;
    private final SourceSpec source;
    private final List<Class<? extends Fact>> kinds;
    private final Map<Namespace, Long> triedMillis = new HashMap<>();
    private final Map<Namespace, ServerError> errors = new LinkedHashMap<>();
    private final Map<Namespace, Integer> failures = new HashMap<>();

    /** A failed read stands in place of these kinds of fact about its collection. */
    public Rotation(SourceContext context, SourceSpec source, List<Class<? extends Fact>> kinds) {
        this(context.engine, context.reads, source, kinds);
    }

    /** A failed read stands in place of these kinds of fact about its collection. */
    public Rotation(EngineLink engine, CollectionReads reads, SourceSpec source, List<Class<? extends Fact>> kinds) {
        this.engine = engine;
        this.reads = reads;
        this.source = source;
        this.kinds = kinds;
    }

    /** Forgets all other collections. */
    public void retain(Set<Namespace> wanted) {
        triedMillis.keySet().retainAll(wanted);
        errors.keySet().retainAll(wanted);
        failures.keySet().retainAll(wanted);
    }

    /** Forgets all other collections, and returns those whose documents may be read. The rest count as refused. */
    public List<CollectionStats> retainReadable(List<CollectionStats> wanted) {
        retain(wanted.stream().map(CollectionStats::namespace).collect(Collectors.toSet()));
        List<CollectionStats> readable = new ArrayList<>();
        for (CollectionStats stats : wanted) {
            Future<Void> allowed = reads.ifAllowed(stats.namespace(), "find");
            if (allowed.succeeded()) {
                readable.add(stats);
            } else if (!errors.containsKey(stats.namespace())) {
                note(stats.namespace(), allowed);
            }
        }
        return readable;
    }

    /** Records a read and how it ends. The result is its error, if any; a collection that is gone is no error. */
    public Future<Optional<ServerError>> note(Namespace namespace, Future<?> read) {
        triedMillis.put(namespace, engine.now());
        return read.transform(result -> {
            Optional<ServerError> error = Optional.ofNullable(result.cause())
                    .map(ServerError::of)
                    .filter(found -> found.code() != ServerError.NAMESPACE_NOT_FOUND);
            errors.remove(namespace);
            failures.compute(namespace, (unused, before) -> error.isEmpty() ? null : 1 + requireNonNullElse(before, 0));
            error.ifPresent(found -> {
                errors.put(namespace, found);
                kinds.forEach(kind -> engine.emit(new ReadFailure(kind, namespace, source.reason(found))));
            });
            return Future.succeededFuture(error);
        });
    }

    /** Zero for a collection that was never tried. */
    public long triedMillis(Namespace namespace) {
        return triedMillis.getOrDefault(namespace, 0L);
    }

    /** Whether it was tried, and the last try did not fail. */
    public boolean wasRead(Namespace namespace) {
        return triedMillis.containsKey(namespace) && !errors.containsKey(namespace);
    }

    /** How many of its last reads have failed in a row. */
    public int failures(Namespace namespace) {
        return failures.getOrDefault(namespace, 0);
    }

    /** Whether a check should stop waiting for it to be read. */
    public boolean isGivenUp(Namespace namespace) {
        ServerError error = errors.get(namespace);
        return error != null && (error.isRefusal() || failures(namespace) >= MAX_TRIES);
    }

    /** Whether it has been read or given up. */
    public boolean isSettled(Namespace namespace) {
        return wasRead(namespace) || isGivenUp(namespace);
    }

    /** The failures worth another try soon, longest waiting first. */
    public Stream<Namespace> passing() {
        return errors.entrySet().stream()
                .filter(entry -> !entry.getValue().isRefusal())
                .map(Map.Entry::getKey);
    }

    /** The poll's result: a failure if none of the collections tried can be read, else a note. */
    public Future<String> verdict() {
        if (errors.isEmpty()) {
            return Future.succeededFuture("");
        }
        ServerError first = errors.values().iterator().next();
        return errors.size() == triedMillis.size()
                ? Future.failedFuture(first)
                : Future.succeededFuture(
                        errors.size() + " of " + triedMillis.size() + " collections: " + source.reason(first));
    }
}
