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

    /** The paces that the coming weeks may well have, as multiples of the past weeks'. */
    private static final double[] PACES = {0.9, 0.925, 0.95, 0.975, 1, 1.025, 1.05, 1.075, 1.1};

    private final SizeHistory sizes;
    private final Curve curve;
    private final boolean paused;
    private final long endMillis;
    private final long ageMillis;
    private final double roomBytes;

    /** By the run's average pace or, once it is a week old, by its weekly rhythm. */
    private final double usualSeconds;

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
        // The curve forgets the start of a run that has lasted for more than five weeks.
        ageMillis =
                endMillis - Math.max(sizes.startMillis(), curve.points().get(0).atMillis());
        roomBytes = Math.max(1, DocumentId.LIMIT_BYTES - sizes.size());
        usualSeconds = ageMillis < WEEK ? at(usualPerSecond()) : blendedSeconds();
    }

    /** The usual forecast holds, unless the document has lately been growing clearly faster. */
    Estimate estimate() {
        double runaway = runawaySeconds();
        double recent = ageMillis < DAY ? recentSeconds() : usualSeconds;
        double faster = Math.min(runaway < DAY / 1000.0 ? runaway : usualSeconds, paused ? usualSeconds : recent);
        double likely = faster * CLEARLY_FASTER < usualSeconds ? faster : usualSeconds;
        DoubleSummaryStatistics range = DoubleStream.concat(DoubleStream.of(recent, usualSeconds), otherSeconds())
                .filter(Double::isFinite)
                .summaryStatistics();
        return new Estimate(
                likely,
                Math.min(likely, range.getMin()),
                Math.max(likely, range.getMax()),
                likely < usualSeconds ? roomBytes / likely : usualPerSecond());
    }

    /** What else the history allows: the pace of its last day or week, and a pace that is somewhat off. */
    private DoubleStream otherSeconds() {
        if (ageMillis >= WEEK) {
            long weeks = ageMillis / WEEK;
            return DoubleStream.of(byWeeks(1, 1), byWeeks(weeks, PACES[0]), byWeeks(weeks, PACES[PACES.length - 1]));
        }
        return ageMillis < DAY
                ? DoubleStream.empty()
                : DoubleStream.of(
                        at(curve.perSecond(endMillis - DAY, endMillis)),
                        usualSeconds / WEEK_UNSEEN,
                        usualSeconds * WEEK_UNSEEN);
    }

    private double usualPerSecond() {
        if (ageMillis < HOUR && !paused) {
            return sizes.fittedPerSecond();
        }
        return curve.perSecond(endMillis - (ageMillis < WEEK ? ageMillis : ageMillis / WEEK * WEEK), endMillis);
    }

    /**
     * A document that rests at weekends may fill on Friday evening or, at a slightly lower pace, on Monday morning. A
     * forecast from one pace would jump between the two, so this averages those from several. The mean is harmonic,
     * which leaves the forecast of steady growth as it is.
     */
    private double blendedSeconds() {
        return PACES.length
                / DoubleStream.of(PACES)
                        .map(pace -> 1 / byWeeks(ageMillis / WEEK, pace))
                        .sum();
    }

    /** If each week to come grows at the same hours as the last ones did on average, and {@code pace} times as much. */
    private double byWeeks(long weeks, double pace) {
        double startBytes = meanSize(weeks, 0);
        double perWeek = meanSize(weeks, WEEK) - startBytes;
        if (perWeek <= 0) {
            return Double.POSITIVE_INFINITY;
        }
        double wholeWeeks = Math.floor(roomBytes / pace / perWeek);
        double restBytes = roomBytes / pace - wholeWeeks * perWeek;
        long early = 0;
        long late = WEEK;
        while (late - early > MINUTE) {
            long middle = (early + late) / 2;
            if (meanSize(weeks, middle) - startBytes >= restBytes) {
                late = middle;
            } else {
                early = middle;
            }
        }
        return (wholeWeeks * WEEK + late) / 1000;
    }

    /** Its average size at this time into each of the last weeks. */
    private double meanSize(long weeks, long intoWeekMillis) {
        double sum = 0;
        for (long ago = 1; ago <= weeks; ago++) {
            sum += curve.valueAt(endMillis - ago * WEEK + intoWeekMillis);
        }
        return sum / weeks;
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
        return Math.max(usualSeconds, at(curve.perSecond(endMillis - ageMillis / 2, endMillis)));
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
            double seconds = isRoutine(span) ? usualSeconds : at(curve.sustainedPerSecond(endMillis - span, endMillis));
            if (span >= CONVINCING_MILLIS
                    || span >= 1000 * seconds
                    || (span == ageMillis && roomBytes < DocumentId.LIMIT_BYTES / 2)) {
                soonest = Math.min(soonest, seconds);
            }
        }
        return soonest;
    }

    /** Whether it grew at least half as much around the same time a day or a week ago. */
    private boolean isRoutine(long span) {
        double grown = curve.rise(endMillis - span, endMillis);
        return LongStream.of(DAY, WEEK)
                .anyMatch(ago -> ageMillis > ago - HOUR
                        && curve.rise(endMillis - ago - span - HOUR, endMillis - ago + HOUR) >= grown / 2);
    }

    private double at(double bytesPerSecond) {
        return bytesPerSecond > 0 ? roomBytes / bytesPerSecond : Double.POSITIVE_INFINITY;
    }
}
