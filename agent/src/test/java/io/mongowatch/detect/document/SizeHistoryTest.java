package io.mongowatch.detect.document;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.List;
import java.util.Random;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SizeHistoryTest {
    private static List<Integer> growingAt(int stepSeconds, int seconds, IntToDoubleFunction size) {
        SizeHistory history = new SizeHistory();
        return IntStream.iterate(0, second -> second <= seconds, second -> second + stepSeconds)
                .filter(second -> {
                    history.add(second * 1000L, 2e6 + size.applyAsDouble(second));
                    return history.isGrowing(second * 1000L);
                })
                .boxed()
                .toList();
    }

    @Test
    void steadyGrowthIsSeenWithinHalfAMinuteAndEndsAfterItStops() {
        assertThat(growingAt(3, 200, second -> Math.min(second, 60) * 500))
                .startsWith(21)
                .endsWith(90);
    }

    @Test
    void growthOnceAnHourIsSeenAndDoesNotLapseBetweenSteps() {
        assertThat(growingAt(600, 36_000, second -> Math.floor(second / 3600.0) * 1000))
                .hasSize(43)
                .startsWith(10_800);
    }

    @Test
    void growthInBatchesIsSeenAndDoesNotLapseBetweenThem() {
        assertThat(growingAt(3, 600, second -> (Math.floor(second / 60.0) * 10 + Math.min(second % 60, 10)) * 1000))
                .startsWith(63)
                .endsWith(600)
                .hasSize(180);
    }

    @Test
    void aQueueIsQuietOnceItHasDrained() {
        assertThat(growingAt(3, 3000, second -> second % 90 * 500)).allMatch(second -> second < 90);
    }

    @Test
    void aSizeThatWandersIsNotGrowth() {
        Random random = new Random(4);
        assertThat(growingAt(3, 10_000, second -> random.nextInt(4000))).isEmpty();
    }

    @Test
    void theRateIgnoresTheTimeBeforeGrowthBegan() {
        SizeHistory history = new SizeHistory();
        IntStream.range(0, 40).forEach(i -> history.add(i * 3000L, 2e6 + Math.max(0, i - 30) * 3000));
        assertThat(history.rate()).isCloseTo(1000, withinPercentage(1));
    }
}
