package io.mongowatch.source.write.changestream;

import io.mongowatch.model.Namespace;
import io.mongowatch.parse.write.Sampling;
import java.util.DoubleSummaryStatistics;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Chooses one stream's sampling from its write rate in event time, so that catching up on light traffic stays exact.
 */
final class SamplingPolicy {
    private static final int LIGHT = 7;
    private static final int STEEP = 31;
    private static final int STEEPEST = 127;
    private static final double BEHIND_SECONDS = 2;
    private static final double FAR_BEHIND_SECONDS = 60;
    private static final int MAX_NAMED = 4;

    /**
     * Sampling starts on two seconds of evidence. It eases only after one of these times, and by a margin, so that it
     * does not flap.
     */
    private static final int CALM_SECONDS = 6;

    private static final int STEADY_SECONDS = 30;
    private static final double CALM_MARGIN = 0.7;
    private static final double STEADY_MARGIN = 0.95;

    /**
     * A batch or transaction is kept or dropped whole, so a count is only as good as the number of cluster times kept
     * each second.
     */
    private static final int TIMES_TO_STEEPEN = 10;

    private static final int TIMES_TO_STAY = 4;

    private final WriteRates rates;
    private long changedMillis;

    SamplingPolicy(WriteRates rates) {
        this.rates = rates;
    }

    /** The sampling to use from event time {@code atMillis} on. */
    Sampling choose(Sampling current, long atMillis, double lagSeconds, double threshold) {
        boolean off = current.oneIn() == 1 ? !isFlood(atMillis, threshold) : isOver(atMillis, threshold);
        if (off || threshold <= 0) {
            return Sampling.NONE;
        }
        boolean mayEase = hasLasted(STEADY_SECONDS, atMillis) && lagSeconds < BEHIND_SECONDS / 2;
        return new Sampling(
                ratio(current.oneIn(), mayEase, atMillis, lagSeconds, threshold),
                flooding(current, mayEase, atMillis, threshold));
    }

    void changed(long atMillis) {
        changedMillis = atMillis;
    }

    /** A few large transactions are no flood: sampling would miss each, or count it many times. */
    private boolean isFlood(long atMillis, double threshold) {
        if (rates.present(atMillis) <= threshold) {
            return false;
        }
        DoubleSummaryStatistics times = rates.clusterTimes(atMillis);
        return times.getCount() == 0 || times.getMax() > LIGHT;
    }

    private boolean isOver(long atMillis, double threshold) {
        return rates.present(atMillis) <= threshold
                && (staysUnder(threshold * CALM_MARGIN, CALM_SECONDS, atMillis)
                        || staysUnder(threshold * STEADY_MARGIN, STEADY_SECONDS, atMillis));
    }

    private boolean staysUnder(double perSecond, int seconds, long atMillis) {
        return hasLasted(seconds, atMillis) && rates.average(atMillis, seconds) < perSecond;
    }

    private boolean hasLasted(int seconds, long atMillis) {
        return atMillis - changedMillis >= seconds * 1000L;
    }

    private int ratio(int current, boolean mayEase, long atMillis, double lagSeconds, double threshold) {
        double times = rates.clusterTimes(atMillis).getMin();
        int wanted = Math.min(
                needed(rates.present(atMillis) / threshold, lagSeconds), steepestWithin(times / TIMES_TO_STEEPEN));
        int held = mayEase
                ? Math.min(current, needed(rates.average(atMillis, CALM_SECONDS) / CALM_MARGIN / threshold, lagSeconds))
                : current;
        return Math.max(wanted, Math.min(held, steepestWithin(times / TIMES_TO_STAY)));
    }

    private static int needed(double timesThreshold, double lagSeconds) {
        if (timesThreshold <= 1) {
            return LIGHT;
        }
        if (lagSeconds > FAR_BEHIND_SECONDS || timesThreshold > STEEP) {
            return STEEPEST;
        }
        return lagSeconds > BEHIND_SECONDS || timesThreshold > LIGHT ? STEEP : LIGHT;
    }

    private static int steepestWithin(double oneIn) {
        return IntStream.of(STEEPEST, STEEP)
                .filter(step -> step <= oneIn)
                .findFirst()
                .orElse(LIGHT);
    }

    private Set<Namespace> flooding(Sampling current, boolean mayEase, long atMillis, double threshold) {
        boolean all = current.oneIn() > 1 && current.flooding().isEmpty();
        if (all ? !mayEase : current.oneIn() > 1 && rates.besides(current.flooding(), atMillis) <= threshold) {
            return current.flooding();
        }
        Set<Namespace> named = rates.fasterThan(threshold / 4, atMillis);
        // The present rate reads low, so naming collections again takes a wide margin.
        double bearable = all ? threshold * CALM_MARGIN / 2 : threshold;
        return named.size() > MAX_NAMED || rates.besides(named, atMillis) > bearable ? Set.of() : named;
    }
}
