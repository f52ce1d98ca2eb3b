package io.mongowatch.source;

import io.vertx.core.Future;

/** Something read again and again. */
public interface Poll {
    /** Reads once and emits what it saw. The result is a limit on coverage, or empty. */
    Future<String> read();
}
