package io.mongowatch.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.Namespace;
import java.util.Set;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.Test;

class SamplingPolicyTest {
    private static final Namespace FLOOD = new Namespace("a", "flood");
    private final SamplingPolicy policy = new SamplingPolicy();
    private Sampling sampling = Sampling.NONE;
    private long now = 1_000_000;
    private int changes;

    private void feed(int seconds, IntUnaryOperator rate, double lag) {
        for (int i = 0; i < seconds; i++) {
            now += 1000;
            policy.count(FLOOD, now, rate.applyAsInt(i));
            policy.count(new Namespace("a", "calm"), now, 10);
            Sampling chosen = policy.choose(sampling, now, lag, 5000);
            if (!chosen.equals(sampling)) {
                changes++;
                policy.changed(now);
            }
            sampling = chosen;
        }
    }

    @Test
    void catchingUpOnLightTrafficStaysExact() {
        feed(60, i -> 4000, 300);
        assertThat(changes).isZero();
    }

    @Test
    void aFloodIsSampledAloneAndMoreSteeplyWhenBehind() {
        feed(3, i -> 20_000, 0);
        assertThat(sampling).isEqualTo(new Sampling(7, Set.of(FLOOD)));
        feed(3, i -> 20_000, 10);
        assertThat(sampling.oneIn()).isEqualTo(31);
        feed(10, i -> 100, 0);
        assertThat(sampling).isEqualTo(Sampling.NONE);
    }

    @Test
    void aRateAroundTheThresholdDoesNotFlap() {
        feed(120, i -> i % 8 < 4 ? 5600 : 4400, 0);
        assertThat(changes).isEqualTo(1);
    }
}
