package io.mongowatch.detect.document;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.mongowatch.ledger.document.SizeHistory;
import io.mongowatch.model.DocumentId;
import java.util.Random;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Forecasts from weeks of hourly sizes. Hour zero is midnight before a Monday. */
class GrowthForecastTest {
    private static final int DAY = 24;
    private static final int WEEK = 7 * DAY;
    private static final long HOUR_MILLIS = 3_600_000;
    private static final double STEP_BYTES = 5000;

    /** The hours in which a document grows. */
    enum Rhythm {
        ALWAYS,
        OFFICE_HOURS,
        WEEKDAY_NIGHTS,
        THREE_DAYS;

        boolean includes(int hour) {
            int day = hour / DAY % 7;
            return switch (this) {
                case ALWAYS -> true;
                case OFFICE_HOURS -> day < 5 && hour % DAY >= 9 && hour % DAY < 17;
                case WEEKDAY_NIGHTS -> day < 5 && hour % DAY < 4;
                case THREE_DAYS -> day < 3;
            };
        }
    }

    /** The forecast after some hours of growth, which leave this much room. */
    private static GrowthForecast.Estimate after(int hours, IntToDoubleFunction bytesInHour, double roomBytes) {
        double size = DocumentId.LIMIT_BYTES
                - roomBytes
                - IntStream.range(0, hours).mapToDouble(bytesInHour).sum();
        SizeHistory sizes = new SizeHistory();
        for (int hour = 0; hour <= hours; hour++) {
            sizes.add(hour * HOUR_MILLIS, size);
            size += bytesInHour.applyAsDouble(hour);
        }
        return new GrowthForecast(sizes, hours * HOUR_MILLIS).estimate();
    }

    private static GrowthForecast.Estimate after(int hours, Rhythm rhythm, double stepsLeft) {
        return after(hours, hour -> rhythm.includes(hour) ? STEP_BYTES : 0, stepsLeft * STEP_BYTES);
    }

    @ParameterizedTest(name = "{4}")
    @CsvSource({
        "ALWAYS, 14, 240, 240, steady growth",
        "ALWAYS, 77, 240, 240, a run that is older than its oldest size",
        "OFFICE_HOURS, 14, 20, 61, on Wednesday",
        "OFFICE_HOURS, 19, 20, 109, on Wednesday as seen from Saturday",
        "OFFICE_HOURS, 14, 60, 229, on Wednesday of the week after"
    })
    void awayFromAWeekendItIsAsTheRhythmSays(Rhythm rhythm, int days, int stepsLeft, double hoursLeft, String name) {
        assertThat(after(days * DAY, rhythm, stepsLeft).seconds() / 3600).isCloseTo(hoursLeft, withinPercentage(3));
    }

    /** With 80 steps left it fills as the second Friday ends, after 281 hours. The next step comes 64 hours later. */
    @ParameterizedTest
    @ValueSource(doubles = {78, 79.9, 80.1, 82})
    void nearAWeekendItLiesBetweenFridayAndMondayAndItsRangeHasBoth(double stepsLeft) {
        GrowthForecast.Estimate estimate = after(2 * WEEK, Rhythm.OFFICE_HOURS, stepsLeft);

        assertThat(estimate.seconds() / 3600).isBetween(290.0, 330.0);
        assertThat(estimate.soonest() / 3600).isLessThan(281);
        assertThat(estimate.latest() / 3600).isGreaterThan(345);
        assertThat(estimate.isUncertain()).isTrue();
    }

    @ParameterizedTest
    @EnumSource
    void aLittleMoreRoomNeverMovesItByAWeekend(Rhythm rhythm) {
        double before = after(9 * DAY, rhythm, 30).seconds();
        for (double stepsLeft = 30; stepsLeft < 200; stepsLeft *= 1.01) {
            double seconds = after(9 * DAY, rhythm, stepsLeft).seconds();
            assertThat(seconds - before).as("with %s steps left", stepsLeft).isBetween(0.0, 36.0 * 3600);
            before = seconds;
        }
    }

    /** The days to come are unknown, so some forecasts must miss. */
    @ParameterizedTest
    @EnumSource
    void whenEachDayVariesByAQuarterNineInTenAreWithinAFifth(Rhythm rhythm) {
        Random random = new Random(1);
        int misses = 0;
        for (int draw = 0; draw < 200; draw++) {
            double[] byDay = random.doubles(70, 0.75, 1.25).toArray();
            IntToDoubleFunction bytes = hour -> rhythm.includes(hour) ? STEP_BYTES * byDay[hour / DAY] : 0;
            int now = random.nextInt(8 * DAY, 4 * WEEK);
            int full = random.ints(now + WEEK, now + 4 * WEEK)
                            .filter(rhythm::includes)
                            .findFirst()
                            .orElseThrow()
                    + 1;
            double room = IntStream.range(now, full).mapToDouble(bytes).sum();
            double said = after(now, bytes, room).seconds() / 3600;
            misses += Math.abs(said / (full - now) - 1) > 0.2 ? 1 : 0;
        }

        assertThat(misses).isLessThanOrEqualTo(20);
    }
}
