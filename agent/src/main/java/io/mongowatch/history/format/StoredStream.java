package io.mongowatch.history.format;

import io.mongowatch.model.write.ResumePoint;

/** How far a stream has been read. */
public record StoredStream(long clusterTime, long seen) {
    public static StoredStream of(ResumePoint point) {
        return new StoredStream(point.clusterTime(), point.seen());
    }

    public ResumePoint toPoint() {
        return new ResumePoint(clusterTime, seen);
    }
}
