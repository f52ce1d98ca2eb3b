package io.mongowatch.source;

import io.vertx.core.Future;
import java.util.Optional;

/** Something read again and again. */
public interface Poll {
    /** Reads once and emits what it saw. The result is a limit on coverage, or empty. */
    Future<String> read();

    /** For a poll that goes through the collections: how much of its first pass is left. */
    default Optional<Backlog> backlog() {
        return Optional.empty();
    }
}
