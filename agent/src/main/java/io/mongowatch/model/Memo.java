package io.mongowatch.model;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A series that a detector keeps across restarts. */
public record Memo(String kind, Name name, List<Point> points) {
    /**
     * What tells it from the detector's other series.
     *
     * @param namespace the collection with which it is forgotten, if any
     * @param text holds no user values, since it is saved under {@code --redact} too
     */
    public record Name(@Nullable Namespace namespace, String text) implements Scoped {
        @Override
        public Subject subject() {
            return namespace == null ? Subject.CLUSTER : namespace;
        }
    }

    /** The same series, with its times moved. */
    public Memo shifted(long millis) {
        return new Memo(kind, name, Point.shifted(points, millis));
    }
}
