package io.mongowatch.output.api;

import static io.mongowatch.output.api.JsonValues.text;

import io.mongowatch.model.ClusterEvent;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A cluster event as the API gives it. */
record EventJson(
        String kind,
        String at,
        @Nullable String until,
        @Nullable String namespace,
        @Nullable String shard,
        String summary) {
    static EventJson of(ClusterEvent event) {
        return new EventJson(
                event.kind().label(),
                time(event.atMillis()),
                event.untilMillis().isPresent() ? time(event.untilMillis().getAsLong()) : null,
                text(event.namespace()),
                text(event.shard()),
                event.summary());
    }

    private static String time(long millis) {
        return Instant.ofEpochSecond(millis / 1000).toString();
    }
}
