package io.mongowatch.signal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.OptionalDouble;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CounterRateTest {
    /** Readings ten seconds apart, from ten seconds on. */
    private static CounterRate of(String readings) {
        CounterRate counter = new CounterRate(3);
        long at = 0;
        for (String reading : readings.split(" ", -1)) {
            at += 10_000;
            counter.add(at, Double.parseDouble(reading));
        }
        return counter;
    }

    @ParameterizedTest
    @CsvSource({"100,", "100 100, 0", "100 150, 5", "0 100 120 140, 2", "100 150 20,", "100 150 20 50, 3"})
    void theRateSpansTheReadingsKeptSinceTheLastReset(String readings, Double rate) {
        assertThat(of(readings).perSecond()).isEqualTo(rate == null ? OptionalDouble.empty() : OptionalDouble.of(rate));
    }

    @ParameterizedTest
    @CsvSource({"9999, 170", "10000, 70", "25000, 20", "30000, 0"})
    void theRiseSinceATimeIsNeverUnderstated(long since, double rise) {
        assertThat(of("100 150 170").mostRiseSince(since)).isEqualTo(rise);
    }

    @Test
    void itKnowsWhenItWasLastRead() {
        assertThat(new CounterRate(3).lastMillis()).isZero();
        assertThat(of("1 2").lastMillis()).isEqualTo(20_000);
    }
}
