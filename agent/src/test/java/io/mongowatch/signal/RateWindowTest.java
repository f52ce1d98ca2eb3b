package io.mongowatch.signal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RateWindowTest {
    private final RateWindow window = new RateWindow();

    @ParameterizedTest
    @CsvSource({
        "100999, 10, 0",
        "101000, 1, 3",
        "102000, 1, 4",
        "102000, 2, 7",
        "110000, 10, 7",
        "111000, 10, 4",
        "165000, 10, 0"
    })
    void itSumsWholeSecondsBeforeTheEnd(long endMillis, int seconds, double sum) {
        window.add(100_000, 1);
        window.add(101_000, 4);
        window.add(100_999, 2);
        assertThat(window.sum(endMillis, seconds)).isEqualTo(sum);
        assertThat(window.perSecond(endMillis, seconds)).isEqualTo(sum / seconds);
    }

    @ParameterizedTest
    @CsvSource({"164000, false", "165000, true"})
    void itIsIdleOnceAllThatItHoldsIsOld(long now, boolean idle) {
        window.add(100_000, 1);
        assertThat(window.isIdle(now)).isEqualTo(idle);
    }

    @Test
    void itAgreesWithAPlainSumThroughPausesAndLateWrites() {
        Random random = new Random(1);
        TreeMap<Long, Integer> all = new TreeMap<>();
        long now = 1_800_000_000;
        for (int i = 0; i < 5000; i++) {
            now += random.nextInt(50) == 0 ? random.nextInt(200) : random.nextInt(2);
            long second = now - (random.nextInt(4) == 0 ? random.nextInt(80) : 0);
            window.add(second * 1000, 1);
            all.merge(second, 1, Integer::sum);
            int seconds = 1 + random.nextInt(80);
            long from = Math.max(now + 1 - seconds, all.lastKey() - 63);
            assertThat(window.sum((now + 1) * 1000, seconds))
                    .as("step %d", i)
                    .isEqualTo(all.tailMap(from).values().stream()
                            .mapToDouble(Integer::doubleValue)
                            .sum());
        }
    }
}
