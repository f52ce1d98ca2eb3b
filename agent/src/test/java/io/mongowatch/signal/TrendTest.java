package io.mongowatch.signal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.mongowatch.model.Point;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TrendTest {
    private final Trend trend = new Trend(4);

    @BeforeEach
    void measure() {
        double[] values = {0, 5, 2, 9, 7};
        for (int i = 0; i < values.length; i++) {
            trend.add(1000L * (i + 1), values[i]);
        }
    }

    @Test
    void itKeepsTheNewestPoints() {
        assertThat(trend.points()).extracting(Point::value).containsExactly(5.0, 2.0, 9.0, 7.0);
        assertThat(trend.since(4000)).extracting(Point::value).containsExactly(9.0, 7.0);
        assertThat(List.of(trend.lastMillis(), trend.spanMillis())).containsExactly(5000L, 3000L);
        assertThat(Trend.sizeBytes(4)).isEqualTo(224);
    }

    @ParameterizedTest
    @CsvSource({"0, 5", "3000, 5", "3001, 0", "9000, 0"})
    void theRiseIsFromTheLowestPoint(long since, double rise) {
        assertThat(trend.riseSince(since)).isEqualTo(rise);
    }

    @ParameterizedTest
    @CsvSource({"1999, -1", "2000, 5", "3999, 2", "9000, 7"})
    void aValueHoldsUntilTheNext(long at, double value) {
        assertThat(trend.at(at).orElse(-1)).isEqualTo(value);
    }

    @Test
    void anEmptyTrendKnowsNothing() {
        trend.clear();
        assertThat(trend.last()).isEmpty();
        assertThat(List.of(trend.lastMillis(), trend.spanMillis())).containsOnly(0L);
    }

    @Test
    void theSlopeTakesTwoMoments() {
        assertThat(Trend.slope(trend.points())).hasValueCloseTo(1.3, within(1e-9));
        assertThat(Trend.slope(Point.shifted(trend.points(), 1_800_000_000_000L)))
                .hasValueCloseTo(1.3, within(1e-9));
        assertThat(Trend.slope(List.of(new Point(5, 1), new Point(5, 2)))).isEmpty();
        assertThat(Trend.slope(List.of())).isEmpty();
    }
}
