package io.mongowatch.detect.schema;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BackfillTest {
    private static Backfill.Mix mix(int minute, double old, double renamed) {
        return new Backfill.Mix(minute * 60_000L, 1000, "", Map.of(), Map.of("phone", old, "phones", renamed));
    }

    @Test
    void thePaceCountsFromWhenTheSharesBeganToMove() {
        Backfill.Mix baseline = mix(0, 0.8, 0).confirmedBy(mix(300, 0.81, 0));
        assertThat(Backfill.between(baseline, mix(305, 0.4, 0.4)))
                .hasValueSatisfying(backfill -> assertThat(List.of(backfill.done(), backfill.secondsRemaining()))
                        .containsExactly(0.5, 300.0));
    }

    @Test
    void aRenameOfAnOptionalFieldEnds() {
        assertThat(Backfill.between(mix(0, 0.8, 0), mix(10, 0, 0.8))).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"1000, 0.09, false", "1000, 0.11, true", "100, 0.29, false", "100, 0.31, true"})
    void aSmallerSampleMustShowALargerMove(int size, double moved, boolean found) {
        Backfill.Mix later =
                new Backfill.Mix(60_000, size, "", Map.of(), Map.of("phone", 0.8 - moved, "phones", moved));
        assertThat(Backfill.between(mix(0, 0.8, 0), later).isPresent()).isEqualTo(found);
    }

    @ParameterizedTest
    @CsvSource({"0.04, 600000", "0.05, 0"})
    void onlyAMoveWithinTheNoiseRedatesAMix(double moved, long atMillis) {
        assertThat(mix(0, 0.8, 0).confirmedBy(mix(10, 0.8 - moved, moved)).atMillis())
                .isEqualTo(atMillis);
    }

    @Test
    void oneThatWasAlreadyUnderWayIsTimedByWhatItHasDoneSince() {
        assertThat(Backfill.between(mix(0, 0.75, 0.25), mix(1, 0.5, 0.5)).map(Backfill::secondsRemaining))
                .hasValue(120.0);
    }

    @Test
    void aNewFieldThatReplacesNoneIsNoBackfill() {
        assertThat(Backfill.between(mix(0, 0.8, 0), mix(10, 0.8, 0.5))).isEmpty();
    }
}
