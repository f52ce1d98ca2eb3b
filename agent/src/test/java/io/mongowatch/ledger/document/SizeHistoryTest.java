package io.mongowatch.ledger.document;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.List;
import java.util.Random;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SizeHistoryTest {
    private static List<Integer> growingAt(int stepSeconds, int seconds, IntToDoubleFunction size) {
        SizeHistory history = new SizeHistory();
        return IntStream.iterate(0, second -> second <= seconds, second -> second + stepSeconds)
                .filter(second -> {
                    history.add(second * 1000L, 2e6 + size.applyAsDouble(second));
                    return history.isGrowing(second * 1000L, second * 1000L);
                })
                .boxed()
                .toList();
    }

    @Test
    void steadyGrowthIsSeenWithinHalfAMinuteAndEndsAfterItStops() {
        assertThat(growingAt(3, 200, second -> Math.min(second, 60) * 500))
                .startsWith(21)
                .endsWith(90);
    }

    @Test
    void growthOnceAnHourIsSeenAndDoesNotLapseBetweenSteps() {
        assertThat(growingAt(600, 36_000, second -> Math.floor(second / 3600.0) * 1000))
                .hasSize(43)
                .startsWith(10_800);
    }

    @Test
    void growthInBatchesIsSeenAndDoesNotLapseBetweenThem() {
        assertThat(growingAt(3, 600, second -> (Math.floor(second / 60.0) * 10 + Math.min(second % 60, 10)) * 1000))
                .startsWith(63)
                .endsWith(600)
                .hasSize(180);
    }

    @Test
    void threeSmallRisesSurviveAGapOfManyTimesTheirStep() {
        assertThat(growingAt(60, 3600, second -> Math.min(second / 60, 3) * 1000 + (second < 900 ? 0 : second)))
                .startsWith(180)
                .hasSize(58);
    }

    @Test
    void threeLargeRisesThatStopAreOverBeforeTheyCouldAlert() {
        assertThat(growingAt(60, 3600, second -> Math.min(second / 60, 3) * 1e6))
                .endsWith(480);
    }

    @Test
    void aQueueIsQuietOnceItHasDrained() {
        assertThat(growingAt(3, 3000, second -> second % 90 * 500)).allMatch(second -> second < 90);
    }

    @Test
    void aSizeThatWandersIsNotGrowth() {
        Random random = new Random(4);
        assertThat(growingAt(3, 10_000, second -> random.nextInt(4000))).isEmpty();
    }

    @Test
    void theRateIgnoresTheTimeBeforeGrowthBegan() {
        SizeHistory history = new SizeHistory();
        IntStream.range(0, 40).forEach(i -> history.add(i * 3000L, 2e6 + Math.max(0, i - 30) * 3000));
        assertThat(history.fittedPerSecond()).isCloseTo(1000, withinPercentage(1));
    }

    @Test
    void aPauseCountsOnlyAsFarAsTheSizeIsKnown() {
        SizeHistory history = new SizeHistory();
        IntStream.rangeClosed(0, 10).forEach(i -> history.add(i * 3000L, 2e6 + i * 1000));
        assertThat(history.isGrowing(900_000, 60_000)).isTrue();
        assertThat(history.isGrowing(900_000, 60_001)).isFalse();
    }

    @Test
    void growthCountsFromTwoKibibytes() {
        assertThat(growingAt(4, 100, second -> second * 32)).startsWith(64);
    }

    @Test
    void aQueueThatFillsATenthPastItsOldPeakIsGrowing() {
        assertThat(growingAt(3, 200, second -> second < 9 ? 200_000 : (second - 9) * 10_000))
                .startsWith(54);
    }

    @Test
    void anOldPeakIsForgottenAfterTenMinutes() {
        assertThat(growingAt(3, 700, second -> second < 9 ? 2e6 : second * 100)).startsWith(609);
    }

    @Test
    void aSmallTrimDoesNotEndALongRun() {
        assertThat(growingAt(3, 300, second -> second * 1000 - (second >= 150 ? 9000 : 0)))
                .hasSize(94);
    }

    @Test
    void growthThatResumesAfterARestIsTheSameRun() {
        assertThat(growingAt(3, 1000, second -> (Math.min(second, 60) + Math.max(0, second - 900)) * 500))
                .containsSequence(90, 903);
    }

    @Test
    void aDocumentThatNeverGrewIsAtRestAfterHalfAMinute() {
        SizeHistory history = new SizeHistory();
        history.add(1_000_000, 2e6);
        assertThat(history.isAtRest(1_030_000)).isFalse();
        assertThat(history.isAtRest(1_030_001)).isTrue();
    }

    @Test
    void aPeakThatTookLongToReachIsRememberedTenTimesAsLong() {
        SizeHistory history = new SizeHistory();
        history.add(1_000_000, 2e6);
        history.add(1_200_000, 3e6);
        history.add(1_400_000, 2e6);
        IntStream.rangeClosed(1, 39).forEach(i -> history.add(1_400_000 + i * 100_000L, 2e6 + i * 1000));
        assertThat(history.isAtRest(5_400_000)).isTrue();
        history.add(5_400_000, 2.04e6);
        assertThat(history.isAtRest(5_400_000)).isFalse();
    }

    @Test
    void aRunThatWasNextToNothingIsNotContinued() {
        SizeHistory history = new SizeHistory();
        IntStream.rangeClosed(0, 5).forEach(i -> history.add(i * 3000L, 2e6 + i));
        history.add(86_400_000, 2e6 + 5);
        history.add(86_403_000, 3e6);
        assertThat(history.startMillis()).isEqualTo(86_400_000);
    }
}
