package io.mongowatch.model;

import io.mongowatch.model.write.ResumePoint;
import java.util.HashMap;
import java.util.Map;

/** How far the streams and the sweep have come. The sources write it, and the history carries it over a restart. */
public record Bookmarks(Map<String, ResumePoint> streams, Map<Namespace, Key> sweeps) {
    public static Bookmarks empty() {
        return new Bookmarks(new HashMap<>(), new HashMap<>());
    }
}
