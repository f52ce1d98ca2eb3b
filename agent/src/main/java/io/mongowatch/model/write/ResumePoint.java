package io.mongowatch.model.write;

/**
 * Where a stream goes on from. Unlike a resume token it holds no document key, and it survives a change of filter.
 *
 * @param clusterTime the BSON timestamp to start at
 * @param seen how many events with exactly that timestamp were already read
 */
public record ResumePoint(long clusterTime, long seen) {
    public long seconds() {
        return clusterTime >>> 32;
    }

    public static ResumePoint atSecond(long seconds) {
        return new ResumePoint(seconds << 32, 0);
    }
}
