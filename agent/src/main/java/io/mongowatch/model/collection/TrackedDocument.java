package io.mongowatch.model.collection;

import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Point;
import java.util.List;

/** A large document whose size is being followed. Saved ones return to the detectors as observations. */
public record TrackedDocument(
        Namespace namespace, Key key, String shard, String field, List<Point> sizes, double growthBytesPerSecond)
        implements Observation {
    public DocumentId id() {
        return new DocumentId(namespace, key);
    }

    /** Its measurements, with their times moved. The pace is left out, since it follows from them. */
    public TrackedDocument shifted(long millis) {
        return new TrackedDocument(namespace, key, shard, field, Point.shifted(sizes, millis), 0);
    }

    public double lastBytes() {
        return sizes.get(sizes.size() - 1).value();
    }
}
