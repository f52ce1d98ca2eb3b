package io.mongowatch.source.write;

import io.mongowatch.model.write.ResumePoint;

/** Counts each event once across reopened cursors. Many events can share one cluster time, so they are counted off. */
public final class StreamPosition {
    private ResumePoint point;
    private long repeats;

    public StreamPosition(ResumePoint point) {
        this.point = point;
        this.repeats = point.seen();
    }

    public ResumePoint point() {
        return point;
    }

    /** Call when a cursor is opened at {@link #point}: it will send the events already seen at that time again. */
    public void reopened() {
        repeats = point.seen();
    }

    public void jumpTo(ResumePoint target) {
        point = target;
        reopened();
    }

    /** Whether an event is new. Events must come in order. */
    public boolean accept(long clusterTime) {
        if (clusterTime < point.clusterTime() || (clusterTime == point.clusterTime() && repeats-- > 0)) {
            return false;
        }
        point = new ResumePoint(clusterTime, clusterTime == point.clusterTime() ? point.seen() + 1 : 1);
        repeats = 0;
        return true;
    }

    /** Notes that everything before a time has been read. */
    public void reach(long clusterTime) {
        if (clusterTime > point.clusterTime()) {
            jumpTo(new ResumePoint(clusterTime, 0));
        }
    }
}
