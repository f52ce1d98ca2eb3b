package io.mongowatch.lab;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.lab.month.Month;
import io.mongowatch.lab.month.Score;
import org.junit.jupiter.api.Test;

/** One simulated month, which needs no server. {@code scripts/lab month --seeds 1-20} plays more. */
class MonthIT {
    @Test
    void aMonthMeetsEveryTarget() {
        Score score = Month.play(1);

        assertThat(score.misses()).isEmpty();
        assertThat(score.detections().planted()).isGreaterThan(3);
        assertThat(score.forecastErrors()).isNotEmpty();
    }
}
