package io.mongowatch.detect.schema;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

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
}
