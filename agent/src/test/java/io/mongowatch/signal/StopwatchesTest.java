package io.mongowatch.signal;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StopwatchesTest {
    private final Stopwatches stopwatches = new Stopwatches();

    @ParameterizedTest
    @CsvSource({"1, true, 2.5", "2, false, 0"})
    void oneThatMissesARoundStartsAgain(int rounds, boolean running, double seconds) {
        assertThat(stopwatches.seconds("lag", 1000)).isZero();
        for (int i = 0; i < rounds; i++) {
            stopwatches.nextRound();
        }
        assertThat(stopwatches.isRunning("lag")).isEqualTo(running);
        assertThat(stopwatches.seconds("lag", 3500)).isEqualTo(seconds);
        assertThat(stopwatches.seconds("other", 3500)).isZero();
    }
}
