package io.mongowatch.source.write;

import io.mongowatch.model.write.ResumePoint;

/** Counts each event once across reopened cursors. Many events can share one cluster time, so they are counted off. */
public final class StreamPosition {
    private long time;
    private long seen;
    private long repeats;

    public StreamPosition(ResumePoint point) {
        jumpTo(point);
    }

    public ResumePoint point() {
        return new ResumePoint(time, seen);
    }

    /** Call when a cursor is opened at {@link #point}: it will send the events already seen at that time again. */
    public void reopened() {
        repeats = seen;
    }

    public void jumpTo(ResumePoint target) {
        time = target.clusterTime();
        seen = target.seen();
        reopened();
    }

    /** Whether an event is new. Events must come in order. */
    public boolean accept(long clusterTime) {
        if (clusterTime < time || (clusterTime == time && repeats-- > 0)) {
            return false;
        }
        seen = clusterTime == time ? seen + 1 : 1;
        time = clusterTime;
        repeats = 0;
        return true;
    }

    /** Notes that everything before a time has been read. */
    public void reach(long clusterTime) {
        if (clusterTime > time) {
            jumpTo(new ResumePoint(clusterTime, 0));
        }
    }
}
