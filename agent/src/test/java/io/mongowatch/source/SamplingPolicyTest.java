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
    private int batch = 1;

    private void feed(int seconds, IntUnaryOperator rate, double lag) {
        for (int i = 0; i < seconds; i++) {
            now += 1000;
            for (int written = 0; written < rate.applyAsInt(i); written++) {
                policy.count(FLOOD, (now << 20) + written / batch, now, 1);
            }
            policy.count(new Namespace("a", "calm"), now, now, 10);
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
    void batchesAreSampledNoMoreSteeplyThanLeavesEnoughOfThem() {
        feed(3, i -> 40_000, 100);
        assertThat(sampling.oneIn()).isEqualTo(127);
        batch = 500;
        feed(2, i -> 40_000, 100);
        assertThat(sampling.oneIn()).isEqualTo(7);
        changes = 0;
        feed(20, i -> i % 6 < 3 ? 170_000 : 140_000, 100);
        assertThat(sampling.oneIn()).isEqualTo(31);
        assertThat(changes).isEqualTo(1);
    }

    @Test
    void aRateAroundTheThresholdDoesNotFlap() {
        feed(120, i -> i % 8 < 4 ? 5600 : 4400, 0);
        assertThat(changes).isEqualTo(1);
    }
}
