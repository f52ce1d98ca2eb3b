package io.mongowatch.source.write;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.write.Write;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One event of a feed. It is a write, or else names collections that ceased to be what they were. */
public record FeedEvent(long clusterTime, @Nullable Write write, List<Namespace> gone) {
    public static FeedEvent of(long clusterTime, Write write) {
        return new FeedEvent(clusterTime, write, List.of());
    }
}
