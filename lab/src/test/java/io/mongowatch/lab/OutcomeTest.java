package io.mongowatch.lab;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.lab.incident.WaveRun;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OutcomeTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "12|true|true|found in 12 s",
                "95|true|false|found in 95 s, 35 s later than expected",
                "12|false|false|found in 12 s, with the WRONG evidence",
                "NaN|false|false|MISSED: nothing in 240 s"
            })
    void aLateFindingIsToldApartFromAMissedOne(double seconds, boolean rightCulprit, boolean passed, String words) {
        WaveRun.Outcome outcome = new WaveRun.Outcome("hot_shard", "a rising key", seconds, 60, rightCulprit, "");
        assertThat(outcome.description()).isEqualTo(words);
        assertThat(outcome.passed()).isEqualTo(passed);
    }
}
