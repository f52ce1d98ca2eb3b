package io.mongowatch.source.write.changestream;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.Namespace;
import io.mongowatch.parse.write.Sampling;
import java.util.Set;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.Test;

class SamplingPolicyTest {
    private static final Namespace FLOOD = new Namespace("a", "flood");
    private final WriteRates rates = new WriteRates();
    private final SamplingPolicy policy = new SamplingPolicy(rates);
    private Sampling sampling = Sampling.NONE;
    private long now = 1_000_000;
    private int changes;
    private int batch = 1;
    private int others = 1;

    /** Each quarter of a second brings its share of the flood, then one write to each other collection. */
    private void feed(int seconds, IntUnaryOperator rate, double lag) {
        for (int i = 0; i < 4 * seconds; i++) {
            for (int written = 0; written < rate.applyAsInt(i / 4) / 4; written++) {
                rates.count(FLOOD, (now << 20) + written / batch, now, 1);
            }
            for (int other = 0; other < others; other++) {
                rates.count(new Namespace("a", "calm" + other), now, now, 1);
            }
            Sampling chosen = policy.choose(sampling, now, lag, 5000);
            if (!chosen.equals(sampling)) {
                changes++;
                policy.changed(now);
            }
            sampling = chosen;
            now += 250;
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
    void hundredsOfCalmCollectionsAreStillReadWhole() {
        others = 300;
        feed(10, i -> 20_000, 0);
        assertThat(sampling).isEqualTo(new Sampling(7, Set.of(FLOOD)));
        assertThat(changes).isEqualTo(1);
    }

    @Test
    void calmCollectionsAreReadWholeAgainAfterAGeneralRush() {
        others = 2000;
        feed(4, i -> 20_000, 0);
        assertThat(sampling).isEqualTo(new Sampling(7, Set.of()));
        others = 1;
        feed(35, i -> 20_000, 0);
        assertThat(sampling).isEqualTo(new Sampling(7, Set.of(FLOOD)));
    }

    @Test
    void aRateJustUnderTheThresholdBecomesExactAgain() {
        feed(3, i -> 20_000, 100);
        feed(65, i -> 4500, 0);
        assertThat(sampling).isEqualTo(Sampling.NONE);
    }

    @Test
    void aFewLargeTransactionsAreCountedExactly() {
        batch = 12_000;
        feed(20, i -> i % 5 == 0 ? 48_000 : 0, 100);
        assertThat(changes).isZero();
    }

    @Test
    void batchesAreSampledNoMoreSteeplyThanLeavesEnoughOfThem() {
        feed(3, i -> 40_000, 100);
        assertThat(sampling.oneIn()).isEqualTo(127);
        batch = 500;
        feed(2, i -> 40_000, 100);
        assertThat(sampling.oneIn()).isEqualTo(7);
        changes = 0;
        feed(12, i -> i % 6 < 3 ? 170_000 : 140_000, 100);
        assertThat(sampling.oneIn()).isEqualTo(31);
        assertThat(changes).isEqualTo(1);
    }

    @Test
    void aRateAroundTheThresholdDoesNotFlap() {
        feed(120, i -> i % 8 < 4 ? 5600 : 4400, 0);
        assertThat(changes).isEqualTo(1);
    }

    @Test
    void aSteadyRateJustOverAStepDoesNotFlap() {
        feed(5, i -> 38_000, 0);
        changes = 0;
        feed(70, i -> 38_000, 0);
        assertThat(sampling.oneIn()).isEqualTo(31);
        assertThat(changes).isZero();
    }
}
