package io.mongowatch.diagnose;

import io.mongowatch.ledger.load.LoadSpan;
import io.mongowatch.model.load.Timing;
import io.mongowatch.model.load.Traffic;
import java.util.Optional;

/**
 * What is usual on one member: its last quarter of an hour without harm. Until it has seen enough of that, the sums
 * since the server started stand in.
 */
public final class Baseline {
    private static final double FADE_SECONDS = 900;
    private static final double LEARNT_SECONDS = 20;
    private static final double LEAST_TRAFFIC_SECONDS = 14;
    private static final double LEAST_PER_SECOND = 1;

    /** One stall would otherwise raise the mean for a long time, and hide what comes after it. */
    private static final double OUTLIER_FACTOR = 3;

    /** The server counts some waits in whole milliseconds, so a mean near zero is no measure. */
    static final double LEAST_LATENCY_SECONDS = 1e-4;

    private final LoadSpan lifetime;
    private final LoadSpan calm;

    /** A traffic's usual operations each second, and the time that each takes. */
    public record Usual(double perSecond, double latencySeconds) {}

    public Baseline(LoadSpan lifetime) {
        this.lifetime = lifetime;
        calm = lifetime.emptyLike();
    }

    public void learn(LoadSpan span) {
        calm.fade(Math.exp(-span.seconds() / FADE_SECONDS));
        calm.add(span, (traffic, timing) -> {
            double usual = Math.max(LEAST_LATENCY_SECONDS, calm.timing(traffic).meanSeconds());
            return calm.secondsOf(traffic) < LEAST_TRAFFIC_SECONDS
                    ? timing
                    : new Timing(timing.count(), Math.min(timing.seconds(), OUTLIER_FACTOR * usual * timing.count()));
        });
    }

    public boolean isLearnt() {
        return calm.seconds() >= LEARNT_SECONDS;
    }

    public LoadSpan span() {
        return isLearnt() ? calm : lifetime;
    }

    /** Empty for what is too new or too rare to be called usual work. */
    public Optional<Usual> of(Traffic traffic) {
        Timing timing = span().timing(traffic);
        double seconds = span().secondsOf(traffic);
        return seconds >= LEAST_TRAFFIC_SECONDS && timing.count() >= LEAST_PER_SECOND * seconds
                ? Optional.of(
                        new Usual(timing.count() / seconds, Math.max(LEAST_LATENCY_SECONDS, timing.meanSeconds())))
                : Optional.empty();
    }

    public int sizeBytes() {
        return calm.sizeBytes();
    }
}
