package io.mongowatch.model.collection;

import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Point;
import java.util.List;

/** A large document whose size is being followed. Saved ones return to the detector as observations. */
public record TrackedDocument(
        Namespace namespace, Key key, String shard, String field, List<Point> sizes, double growthBytesPerSecond)
        implements Observation {}
