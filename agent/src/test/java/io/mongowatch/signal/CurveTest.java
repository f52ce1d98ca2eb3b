package io.mongowatch.signal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.mongowatch.model.Point;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CurveTest {
    private static final long HOUR = 3_600_000;

    @Test
    void itIsLevelBeyondItsEndsAndStraightBetweenItsPoints() {
        Curve curve = new Curve(8, List.of(new Point(1000, 10), new Point(3000, 30)));
        assertThat(LongStream.of(0, 1000, 2000, 3000, 9000).mapToDouble(curve::valueAt))
                .containsExactly(10.0, 10.0, 20.0, 30.0, 30.0);
    }

    @Test
    void oneStepIsNotASustainedPace() {
        Curve curve = new Curve(8, List.of(new Point(0, 0), new Point(9000, 0), new Point(10_000, 500)));
        assertThat(curve.perSecond(0, 10_000)).isEqualTo(50);
        assertThat(curve.sustainedPerSecond(0, 10_000)).isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4})
    void aNoisyStaircaseKeepsItsLastWeekInAFewPoints(int seed) {
        Random random = new Random(seed);
        Curve curve = new Curve(64);
        TreeMap<Long, Double> truth = new TreeMap<>();
        double size = 0;
        for (long at = 0; at < 50 * 24 * HOUR; at += HOUR / 12) {
            size += at / HOUR % 24 < 8 ? random.nextInt(21) : 0;
            curve.add(at, size);
            truth.put(at, size);
        }
        assertThat(curve.points()).hasSizeLessThanOrEqualTo(64);
        assertThat(truth.lastKey() - curve.points().get(1).atMillis()).isLessThanOrEqualTo(35 * 24 * HOUR);
        // A day's step is about 960.
        truth.tailMap(43 * 24 * HOUR)
                .forEach((at, value) -> assertThat(curve.valueAt(at)).isCloseTo(value, within(350.0)));
    }
}
