package io.mongowatch.ledger.document;

import static io.mongowatch.model.Unit.KIB;
import static io.mongowatch.model.Unit.MIB;

import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Point;
import io.mongowatch.signal.Curve;
import io.mongowatch.signal.Trend;
import java.time.Duration;
import java.util.List;

/**
 * One document's measured sizes, and the run of growth that they show. A run begins with a rise, and ends when the size
 * falls or stands still. The longer it has lasted, the longer a pause it survives. A size that wanders up and down is
 * no growth, and nor is a queue that refills to a peak from which it has drained before.
 */
public final class SizeHistory {
    static final int POINTS = 64;

    /** The most that one write is assumed to add. A document with more room than this is never called full. */
    static final double MAX_STEP_BYTES = MIB;

    /** A document that is being written is measured about this often. */
    private static final long USUAL_STEP_MILLIS = 3000;

    /** Growth counts once it has lasted for seven such steps. The half second allows for answers that come early. */
    private static final long MIN_RUN_MILLIS = 7 * USUAL_STEP_MILLIS - 500;

    private static final long MIN_QUIET_MILLIS = 30_000;
    private static final long MAX_QUIET_MILLIS = Duration.ofHours(2).toMillis();
    private static final long PEAK_MEMORY_MILLIS = 600_000;

    /** A peak is remembered for this many times as long as it took to reach. A queue refills well within that. */
    private static final int PEAK_MEMORY_PER_RUN = 10;

    /** A job that builds one document and stops is over sooner than this. A longer run may resume after a pause. */
    private static final long LASTING_MILLIS = 600_000;

    private static final long MIN_BURST_REST_MILLIS = 90_000;
    private static final int BURST_REST_PER_RUN = 3;

    /** A lasting run survives a pause this many times its length, so 10 minutes of growth survive a night. */
    private static final int PAUSE_PER_RUN = 100;

    /**
     * A few small rises say little of their pace. Where writes come at random, the gap after three of them is over five
     * of their steps in one case of twelve, and over this many in one of a hundred.
     */
    private static final int UNSURE_STEPS = 20;

    private static final long LONG_WEEKEND_MILLIS = Duration.ofDays(4).toMillis();
    private static final long LONGEST_GAP_MILLIS = Duration.ofDays(8).toMillis();
    private static final double NEGLIGIBLE_BYTES_PER_SECOND = 0.1;
    private static final double MIN_GROWTH_BYTES = 2 * KIB;
    private static final int MIN_RISES = 3;

    public final Curve curve = new Curve(POINTS);
    private Point start = new Point(0, 0);
    private Point top = start;
    private long firstRiseMillis;
    private long longestGapMillis;
    private int rises;
    private int dips;
    private double peak;
    private long peakUntilMillis;

    public void add(long atMillis, double size) {
        Point point = new Point(atMillis, size);
        Point last = curve.last().orElse(point);
        if (isEmpty()) {
            restart(point);
        } else if (size < top.value() - Math.max(KIB, grownBytes() / 10)) {
            rememberPeak(atMillis);
            restart(point);
        } else if (size > top.value()) {
            long gap = atMillis - top.atMillis();
            if (rises == 0 || (gap > LASTING_MILLIS && isNotWorthContinuing(atMillis))) {
                restart(last);
                firstRiseMillis = atMillis;
            } else {
                longestGapMillis = Math.max(longestGapMillis, gap);
            }
            top = point;
            rises++;
        } else if (size < last.value()) {
            dips++;
        }
        curve.add(atMillis, size);
    }

    void addAll(List<Point> points) {
        points.forEach(point -> add(point.atMillis(), point.value()));
    }

    /** Remembers the size that it fell from, unless that was so near the limit that the next filling may fail. */
    private void rememberPeak(long now) {
        peak = top.value() > 0.9 * DocumentId.LIMIT_BYTES ? 0 : Math.max(top.value(), now < peakUntilMillis ? peak : 0);
        long memory = Math.max(
                PEAK_MEMORY_MILLIS, Math.min(LONGEST_GAP_MILLIS, PEAK_MEMORY_PER_RUN * (now - start.atMillis())));
        peakUntilMillis = Math.max(peakUntilMillis, now + memory);
    }

    /** After a long pause, a run that wandered or hardly grew is dropped, and the next rise begins a new one. */
    private boolean isNotWorthContinuing(long now) {
        return wanders()
                || now - top.atMillis() > LONGEST_GAP_MILLIS
                || grownBytes() < NEGLIGIBLE_BYTES_PER_SECOND * (now - start.atMillis()) / 1000;
    }

    /** Whether a run of growth is under way, perhaps in a pause. The size is known up to {@code knownMillis}. */
    public boolean isGrowing(long now, long knownMillis) {
        return hasRun(now) && !isAtRest(knownMillis);
    }

    /** The growth began up to a step before the first rise was measured, so the run is credited with that step. */
    private boolean hasRun(long now) {
        return rises >= MIN_RISES
                && top.atMillis() - firstRiseMillis >= MIN_RUN_MILLIS - stepMillis()
                && now - firstRiseMillis >= MIN_RUN_MILLIS - USUAL_STEP_MILLIS
                && grownBytes() >= MIN_GROWTH_BYTES;
    }

    /** Whether it has been seen to stand still for good, to wander, or to stay under a peak that it fell from. */
    public boolean isAtRest(long knownMillis) {
        return (knownMillis - top.atMillis() > patienceMillis() && !isBetweenBursts(knownMillis))
                || wanders()
                || (top.atMillis() < peakUntilMillis && top.value() <= peak * 1.1);
    }

    /** Whether it has not grown for longer than its usual step, or for two hours. */
    public boolean isPaused(long knownMillis) {
        return knownMillis - top.atMillis() > Math.min(MAX_QUIET_MILLIS, quietMillis());
    }

    /** Whether it stopped growing because there is no room for another step. */
    public boolean isFull(long now, long knownMillis) {
        return hasRun(now) && isPaused(knownMillis) && isBrimful();
    }

    /** Whether it lacks the room for two more of its usual steps. */
    public boolean isBrimful() {
        double room = Math.min(MAX_STEP_BYTES, Math.max(16.0 * KIB, 2 * grownBytes() / Math.max(1, rises)));
        return DocumentId.LIMIT_BYTES - size() <= room;
    }

    /** Whether it is past half the limit and has rested only briefly. If that ended its run, each burst would page. */
    public boolean isBetweenBursts(long knownMillis) {
        long rest = Math.min(LASTING_MILLIS, Math.max(MIN_BURST_REST_MILLIS, BURST_REST_PER_RUN * runMillis()));
        return isPastHalf() && rises >= MIN_RISES && knownMillis - top.atMillis() <= rest;
    }

    boolean isPastHalf() {
        return size() > DocumentId.LIMIT_BYTES / 2;
    }

    /** Whether it has lately grown by enough that a run may be beginning. */
    public boolean isRising(long now) {
        return grownBytes() >= MIN_GROWTH_BYTES && now - top.atMillis() <= MIN_QUIET_MILLIS;
    }

    /** How long it must stand still to count as paused. That depends on its usual step, which may be an hour. */
    private long quietMillis() {
        return Math.max(MIN_QUIET_MILLIS, Math.max(5 * stepMillis(), 2 * longestGapMillis));
    }

    /** How long it must stand still for its run to be over. */
    private long patienceMillis() {
        long earned = rises >= MIN_RISES && runMillis() >= LASTING_MILLIS ? PAUSE_PER_RUN * runMillis() : 0;
        long unsure = isBeyondChance() ? 0 : UNSURE_STEPS * stepMillis();
        long longest = Math.max(quietMillis(), Math.max(earned, unsure));
        return Math.min(longest, Math.max(LONG_WEEKEND_MILLIS, longestGapMillis * 5 / 4));
    }

    /** Whether chance is ruled out: by six rises, which random sizes make once in 5,040 tries, or by large growth. */
    public boolean isBeyondChance() {
        return rises >= 2 * MIN_RISES || grownBytes() >= size() / 4;
    }

    private boolean wanders() {
        return dips * 3L > rises;
    }

    /** The least-squares pace from the run's first rise to its last, which evens out the steps of a young run. */
    public double fittedPerSecond() {
        return Trend.slope(points().stream()
                        .filter(point -> point.atMillis() >= firstRiseMillis && point.atMillis() <= top.atMillis())
                        .toList())
                .orElse(0);
    }

    /** The length of the run's longest pause if it stands out from the steps, or else zero. */
    public long pauseMillis() {
        long otherSteps = (top.atMillis() - firstRiseMillis - longestGapMillis) / Math.max(1, rises - 2);
        return longestGapMillis > Math.max(MIN_QUIET_MILLIS, 10 * otherSteps) ? longestGapMillis : 0;
    }

    public double grownBytes() {
        return top.value() - start.value();
    }

    int rises() {
        return rises;
    }

    /** When it was last seen at the size from which the run began. */
    public long startMillis() {
        return start.atMillis();
    }

    public long lastRiseMillis() {
        return top.atMillis();
    }

    public long runMillis() {
        return top.atMillis() - start.atMillis();
    }

    public boolean isEmpty() {
        return curve.points().isEmpty();
    }

    /** The last measured size, or zero before the first. */
    public double size() {
        return curve.last().map(Point::value).orElse(0.0);
    }

    public long lastMillis() {
        return curve.last().map(Point::atMillis).orElse(0L);
    }

    public List<Point> points() {
        return curve.points();
    }

    private long stepMillis() {
        return (top.atMillis() - firstRiseMillis) / Math.max(1, rises - 1);
    }

    private void restart(Point point) {
        start = point;
        top = point;
        firstRiseMillis = point.atMillis();
        rises = 0;
        dips = 0;
        longestGapMillis = 0;
    }
}
