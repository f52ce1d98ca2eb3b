package io.mongowatch.model;

import java.util.List;

/** A large document whose size is being followed. Saved ones return to the detector as observations. */
public record TrackedDocument(
        Namespace namespace, Key key, String shard, String field, List<Point> sizes, double growthBytesPerSecond)
        implements Observation {}
