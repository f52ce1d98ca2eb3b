package io.mongowatch.lab;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.lab.incident.WaveRun;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WaveRunTest {
    @ParameterizedTest
    @CsvSource({
        "12, false, 400, 0, true",
        "12, false, 400, 60, true",
        "12, false, 400, 200, false",
        "12, true, 20, 0, false",
        "NaN, false, 100, 90, true",
        "NaN, false, 400, 0, false"
    })
    void evidenceIsNotCalledWrongWhileTheWriteThatItCountsGoesOn(
            double seconds, boolean rightCulprit, double sinceFault, double sincePlay, boolean pending) {
        WaveRun.Outcome outcome = new WaveRun.Outcome("fanout_storm", "a rename", seconds, 30, rightCulprit, "");
        assertThat(outcome.mayStillComeRight(sinceFault, sincePlay)).isEqualTo(pending);
    }
}
