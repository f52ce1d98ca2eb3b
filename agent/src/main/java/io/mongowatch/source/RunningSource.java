package io.mongowatch.source;

import io.vertx.core.Future;

/** A source at work. */
public interface RunningSource {
    /** Follows changes of the topology, the grants and the settings. Called about once a second. */
    default void reconcile() {}

    /** Stops reading, and closes any cursors on the server. */
    Future<Void> stop();
}
