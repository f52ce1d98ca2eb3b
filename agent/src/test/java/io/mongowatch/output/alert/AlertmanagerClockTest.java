package io.mongowatch.output.alert;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AlertmanagerClockTest {
    private static final Instant NOON = Instant.parse("2026-03-02T12:00:00Z");

    private final AlertmanagerClock clock = new AlertmanagerClock();

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "Mon, 02 Mar 2026 12:00:04 GMT | 0 | false",
                "Mon, 02 Mar 2026 12:00:15 GMT | 15 | false",
                "Mon, 02 Mar 2026 12:10:00 GMT | 600 | true",
                "Mon, 02 Mar 2026 11:50:00 GMT | -600 | true",
                "yesterday | 0 | false",
                " | 0 | false"
            })
    void aReplyTellsHowFarTheClocksAreApart(String header, long seconds, boolean sendAgain) {
        assertThat(clock.correct(header, NOON, 5000)).isEqualTo(sendAgain);
        assertThat(clock.skew(NOON.plusSeconds(60), 65_000)).hasSeconds(seconds);
        assertThat(clock.correct(header, NOON, 5000)).isFalse();
    }

    @Test
    void aStepOfTheAgentsClockIsMadeUpForBeforeTheNextReply() {
        clock.correct("Mon, 02 Mar 2026 12:00:00 GMT", NOON, 5000);
        assertThat(clock.skew(NOON.minusSeconds(540), 65_000)).hasSeconds(600);
    }
}
