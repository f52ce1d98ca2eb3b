package io.mongowatch.source;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Source;
import io.mongowatch.mongo.ServerError;
import io.vertx.core.Future;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** The collections that a rotating poll could not read. Each counts against the poll until it has been read. */
final class Failures {
    private final Source source;
    private final Map<Namespace, ServerError> errors = new LinkedHashMap<>();

    Failures(Source source) {
        this.source = source;
    }

    /** Records how a read ended. The result is its error, if any; a collection that is gone is no error. */
    Future<Optional<ServerError>> note(Namespace namespace, Future<?> read) {
        return read.transform(result -> {
            Optional<ServerError> error = Optional.ofNullable(result.cause())
                    .map(ServerError::of)
                    .filter(found -> found.code() != ServerError.NAMESPACE_NOT_FOUND);
            errors.remove(namespace);
            error.ifPresent(found -> errors.put(namespace, found));
            return Future.succeededFuture(error);
        });
    }

    boolean has(Namespace namespace) {
        return errors.containsKey(namespace);
    }

    /** Those worth another try soon, longest waiting first. */
    Stream<Namespace> passing() {
        return errors.entrySet().stream()
                .filter(entry -> !entry.getValue().isRefusal())
                .map(Map.Entry::getKey);
    }

    /** The poll's result: a failure if none of the collections tried can be read, else a note. */
    Future<String> verdict(Set<Namespace> tried) {
        errors.keySet().retainAll(tried);
        if (errors.isEmpty()) {
            return Future.succeededFuture("");
        }
        ServerError first = errors.values().iterator().next();
        return errors.size() == tried.size()
                ? Future.failedFuture(first)
                : Future.succeededFuture(
                        errors.size() + " of " + tried.size() + " collections: " + Schedule.reason(source, first));
    }
}
