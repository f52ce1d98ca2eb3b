package io.mongowatch.detect.document;

import io.mongowatch.ledger.document.SizeHistory;
import io.mongowatch.model.DocumentId;
import io.mongowatch.signal.Curve;
import java.util.DoubleSummaryStatistics;
import java.util.stream.DoubleStream;
import java.util.stream.LongStream;

/**
 * When a growing document reaches the limit, from the whole of its run. A time is infinite where there is no growth to
 * go by.
 */
final class GrowthForecast {
    private static final long MINUTE = 60_000;
    private static final long HOUR = 60 * MINUTE;
    private static final long DAY = 24 * HOUR;
    private static final long WEEK = 7 * DAY;

    /**
     * The spans over which a runaway is looked for. The shortest finds one in time, and the longest evens out batches.
     */
    private static final long[] SPANS = {MINUTE, 3 * MINUTE, 10 * MINUTE, 2 * HOUR};

    private static final long CONVINCING_MILLIS = 10 * MINUTE;

    /** Under a week of history cannot show whether it grows on five days or on seven. */
    private static final double WEEK_UNSEEN = 7.0 / 5;

    /** Another pace replaces the usual one when it is this much faster. */
    private static final double CLEARLY_FASTER = 1.5;

    private final SizeHistory sizes;
    private final Curve curve;
    private final boolean paused;
    private final long endMillis;
    private final long ageMillis;
    private final double roomBytes;

    /** The likely time to the limit, and the range that the history allows, in seconds. */
    record Estimate(double seconds, double soonest, double latest, double bytesPerSecond) {
        boolean isUncertain() {
            return latest > 1.25 * soonest;
        }
    }

    GrowthForecast(SizeHistory sizes, long knownMillis) {
        this.sizes = sizes;
        curve = sizes.curve;
        paused = sizes.isPaused(knownMillis);
        endMillis = paused ? knownMillis : sizes.lastMillis();
        ageMillis = endMillis - sizes.startMillis();
        roomBytes = Math.max(1, DocumentId.LIMIT_BYTES - sizes.size());
    }

    Estimate estimate() {
        double usual = usualSeconds();
        double runaway = runawaySeconds();
        double recent = ageMillis < DAY ? recentSeconds() : usual;
        double faster = Math.min(runaway < DAY / 1000.0 ? runaway : usual, paused ? usual : recent);
        double likely = faster * CLEARLY_FASTER < usual ? faster : usual;
        double spread = ageMillis >= DAY && ageMillis < WEEK ? WEEK_UNSEEN : 1;
        double latest = ageMillis >= WEEK
                ? byWeeks(1)
                : ageMillis >= DAY ? at(curve.perSecond(endMillis - DAY, endMillis)) : usual;
        DoubleSummaryStatistics range = DoubleStream.of(likely, recent, latest, usual / spread, usual * spread)
                .filter(Double::isFinite)
                .summaryStatistics();
        return new Estimate(
                likely,
                Math.min(likely, range.getMin()),
                Math.max(likely, range.getMax()),
                likely < usual ? roomBytes / likely : usualPerSecond());
    }

    private double usualPerSecond() {
        if (ageMillis < HOUR && !paused) {
            return sizes.fittedPerSecond();
        }
        return curve.perSecond(ageMillis < WEEK ? sizes.startMillis() : endMillis - ageMillis / WEEK * WEEK, endMillis);
    }

    private double usualSeconds() {
        return ageMillis < WEEK ? at(usualPerSecond()) : byWeeks(ageMillis / WEEK);
    }

    /** Each week to come adds the average of the last ones, at the hours at which the very last did. */
    private double byWeeks(long weeks) {
        double perWeek = curve.rise(endMillis - weeks * WEEK, endMillis) / weeks;
        if (perWeek <= 0) {
            return Double.POSITIVE_INFINITY;
        }
        double whole = Math.floor(roomBytes / perWeek);
        long from = endMillis - WEEK;
        double wanted = (roomBytes / perWeek - whole) * curve.rise(from, endMillis);
        long early = 0;
        long late = WEEK;
        while (late - early > MINUTE) {
            long middle = (early + late) / 2;
            if (curve.rise(from, from + middle) >= wanted) {
                late = middle;
            } else {
                early = middle;
            }
        }
        return (whole * WEEK + late) / 1000;
    }

    /** At the pace of the last hour or, where the run has one short pause or is in one, as if it had none. */
    private double recentSeconds() {
        if (paused || (ageMillis < HOUR && sizes.pauseMillis() > 0 && sizes.pauseMillis() < 15 * MINUTE)) {
            return at(sizes.grownBytes() * 1000 / Math.max(1, sizes.runMillis() - (paused ? 0 : sizes.pauseMillis())));
        }
        return at(ageMillis < HOUR ? usualPerSecond() : curve.perSecond(endMillis - HOUR, endMillis));
    }

    /**
     * By the slower of the whole run and its later half, so that one old burst and a few small edits make no forecast.
     */
    double cautiousSeconds() {
        return Math.max(usualSeconds(), at(curve.perSecond(endMillis - ageMillis / 2, endMillis)));
    }

    /**
     * By the fastest pace that has been kept up for long enough to page on: for as long as the time left, for ten
     * minutes, or from the start in a document past half the limit. What it also did a day or a week ago is its
     * routine, and goes by the usual forecast.
     */
    double runawaySeconds() {
        double soonest = Double.POSITIVE_INFINITY;
        for (int i = 0; i < SPANS.length && !paused; i++) {
            long span = Math.min(SPANS[i], ageMillis);
            double seconds =
                    isRoutine(span) ? usualSeconds() : at(curve.sustainedPerSecond(endMillis - span, endMillis));
            if (span >= CONVINCING_MILLIS
                    || span >= 1000 * seconds
                    || (span == ageMillis && roomBytes < DocumentId.LIMIT_BYTES / 2)) {
                soonest = Math.min(soonest, seconds);
            }
        }
        return soonest;
    }

    private boolean isRoutine(long span) {
        double grown = curve.rise(endMillis - span, endMillis);
        return LongStream.of(DAY, WEEK)
                .anyMatch(ago -> ageMillis > ago - HOUR
                        && isAlike(curve.rise(endMillis - ago - span - HOUR, endMillis - ago + HOUR), grown));
    }

    private static boolean isAlike(double earlierBytes, double bytes) {
        return earlierBytes >= bytes / 2;
    }

    private double at(double bytesPerSecond) {
        return bytesPerSecond > 0 ? roomBytes / bytesPerSecond : Double.POSITIVE_INFINITY;
    }
}
