package io.mongowatch.app;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PostmortemCommandTest {
    private static final long NOW = Instant.parse("2026-03-02T12:00:00Z").toEpochMilli();

    @ParameterizedTest
    @CsvSource({
        "2026-03-01T02:30:00.5Z, 2026-03-01T02:30:00.500Z",
        "2026-03-01 02:30, 2026-03-01T02:30:00Z",
        "2026-03-01 02:30 UTC, 2026-03-01T02:30:00Z",
        "2026-03-01t03:30+01:00, 2026-03-01T02:30:00Z",
        "2026-03-01 03:30:00 +0100, 2026-03-01T02:30:00Z",
        "2026-03-01, 2026-03-01T00:00:00Z",
        "1d 2h, 2026-03-01T10:00:00Z"
    })
    void aMomentIsReadAsPeopleTypeIt(String typed, Instant meant) {
        assertThat(PostmortemCommand.moment("--since", typed, NOW)).contains(meant.toEpochMilli());
    }

    @ParameterizedTest
    @ValueSource(strings = {"yesterday", "03/01/2026", "2026-02-30", "02:30", "12"})
    void whatIsAmbiguousIsRefused(String typed) {
        assertThatThrownBy(() -> PostmortemCommand.moment("--since", typed, NOW))
                .hasMessageStartingWith("--since must be a time");
    }
}
