package io.mongowatch.ledger.write;

import io.mongowatch.model.write.WriteGroup;
import io.mongowatch.signal.RateWindow;
import org.jspecify.annotations.Nullable;

/** The rate of writes to one place, by event time, which it cuts into bursts. */
final class Flow {
    private static final double MIN_PER_SECOND = 300;

    /** A multi-document write that is caught running vouches for a far slower burst. */
    private static final double MIN_PER_SECOND_WHEN_CAUGHT = 10;

    /** The rate before an older operation has left the window. */
    private static final long MAX_CAUGHT_AGE_MILLIS = 40_000;

    private static final double TIMES_USUAL = 3;
    private static final int USUAL_SECONDS = 15;
    private static final long CALM_MILLIS = 4000;

    /** An operation that is still running may pause, as for a checkpoint or flow control. */
    private static final long PAUSE_MILLIS = 30_000;

    final Place place;

    @Nullable
    Burst burst;

    private RateWindow window = new RateWindow();

    /** A running write that has raised the rate, but not enough to open a burst. The next write opens one. */
    private @Nullable CaughtWrite slow;

    Flow(Place place) {
        this.place = place;
    }

    int sizeBytes() {
        return RateWindow.BYTES + 128 + 2 * place.root().length() + (burst == null ? 0 : Burst.SIZE_BYTES);
    }

    boolean isIdle(long millis) {
        return burst == null && window.isIdle(millis);
    }

    void add(WriteGroup group, String shard) {
        long atMillis = group.lastMillis();
        if (slow != null && burst == null) {
            burst = burstFrom(slow.startMillis(), atMillis);
            burst.explainBy(slow);
        }
        slow = null;
        long startMillis = atMillis / 1000 * 1000 - 1000;
        double usual = burst == null ? usualBefore(startMillis) : burst.usualPerSecond;
        double least =
                burst != null && burst.wasOperationRunningAt(atMillis) ? MIN_PER_SECOND_WHEN_CAUGHT : MIN_PER_SECOND;
        boolean hot = window.inSlotOf(atMillis) + group.count() >= Math.max(least, TIMES_USUAL * usual);
        if (hot && burst == null) {
            burst = burstFrom(startMillis, atMillis);
        }
        window.add(atMillis, group.count());
        // While the streams catch up, one shard can be hours ahead of another.
        if (burst != null
                && atMillis >= burst.startMillis - PAUSE_MILLIS
                && (hot || atMillis <= burst.lastMillis + PAUSE_MILLIS)) {
            burst.add(group, shard);
            burst.lastMillis = Math.max(burst.lastMillis, hot ? atMillis : 0);
        }
    }

    private Burst burstFrom(long startMillis, long nowMillis) {
        Burst opened = new Burst(place, startMillis, sumSince(startMillis, nowMillis), usualBefore(startMillis));
        opened.lastMillis = nowMillis;
        return opened;
    }

    private double usualBefore(long millis) {
        return window.perSecond(millis, USUAL_SECONDS);
    }

    private double sumSince(long startMillis, long nowMillis) {
        return window.sum(nowMillis + 1000, (int) (nowMillis / 1000 + 1 - startMillis / 1000));
    }

    void listed(long atMillis, boolean crowded) {
        slow = null;
        if (burst != null) {
            burst.listed(atMillis, crowded);
        }
    }

    /** A write explains a burst that began with it, and not one that was already under way. */
    boolean canBeExplainedBy(CaughtWrite running, long nowMillis) {
        if (burst != null) {
            return burst.caught().isPresent() || running.beganMillis() < burst.startMillis + 3000;
        }
        double raised = Math.max(MIN_PER_SECOND_WHEN_CAUGHT, TIMES_USUAL * usualBefore(running.startMillis()));
        return nowMillis - running.beganMillis() <= MAX_CAUGHT_AGE_MILLIS
                && documentsSince(running, nowMillis)
                        >= raised * Math.max(2, running.operation().seconds());
    }

    double documentsSince(CaughtWrite running, long nowMillis) {
        return burst == null ? sumSince(running.startMillis(), nowMillis) : burst.documents();
    }

    void explainBy(CaughtWrite running) {
        if (burst == null) {
            slow = running;
        } else {
            burst.explainBy(running);
        }
    }

    /**
     * Brings its open burst up to the time that all of that burst's shards have reached.
     *
     * @param patienceMillis how long a burst that nothing explains may last before it is the usual rate
     * @return false if it has turned out to be ordinary traffic
     */
    boolean advance(Burst open, long throughMillis, long patienceMillis) {
        long charted =
                Math.max(Math.max(open.startMillis, open.rates.lastMillis()), throughMillis / 1000 * 1000 - 60_000);
        for (long end = charted + 1000; end <= throughMillis; end += 1000) {
            open.rates.add(end, window.sum(end, 1));
        }
        if (throughMillis - open.lastMillis > (open.isOperationRunning() ? PAUSE_MILLIS : CALM_MILLIS)) {
            open.state = Burst.State.ENDED;
            returnTo(open.usualPerSecond, throughMillis);
        }
        boolean usual = open.caught().isEmpty()
                && open.listed != Burst.Listed.SOME
                && open.lastMillis - open.startMillis > patienceMillis;
        if (usual) {
            open.state = Burst.State.ABANDONED;
        }
        burst = open.state == Burst.State.GOING_ON ? open : null;
        return !usual || open.listed == Burst.Listed.NEVER;
    }

    /** A burst must not count as the usual rate when its rerun comes. */
    private void returnTo(double usualPerSecond, long millis) {
        window = new RateWindow();
        window.add(millis, usualPerSecond * (millis % 1000) / 1000);
        window.spread(usualPerSecond * (USUAL_SECONDS + 1), millis - (USUAL_SECONDS + 1) * 1000L, millis);
    }
}
