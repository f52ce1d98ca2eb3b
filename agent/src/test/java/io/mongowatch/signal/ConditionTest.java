package io.mongowatch.signal;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mongowatch.model.Threshold;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConditionTest {
    private static boolean isMet(Condition condition, double value, boolean active) {
        return condition.isPast(condition.limit(Threshold::defaultValue, active), value);
    }

    @ParameterizedTest
    @CsvSource({"9.9, false, false", "10, false, true", "8, true, true", "7.9, true, false"})
    void aRisingValueStartsAtTheOnsetAndEndsUnderTheRelease(double value, boolean active, boolean met) {
        assertThat(isMet(Condition.above(10).releasedAt(0.8).heldFor(ofSeconds(5)), value, active))
                .isEqualTo(met);
    }

    @ParameterizedTest
    @CsvSource({"10, false, false", "9.9, false, true", "11.9, true, true", "12, true, false"})
    void aFallingValueStartsUnderTheOnsetAndEndsAtTheRelease(double value, boolean active, boolean met) {
        assertThat(isMet(Condition.below(10).releasedAt(1.2), value, active)).isEqualTo(met);
    }

    @Test
    void aReleaseOnTheBadSideOfTheOnsetDoesNotMakeItFlap() {
        assertThat(isMet(Condition.above(10).releasedAt(2), 15, true)).isTrue();
        assertThat(isMet(Condition.below(10).releasedAt(0.2), 5, true)).isTrue();
    }

    @Test
    void notANumberIsRefused() {
        assertThatThrownBy(() -> isMet(Condition.above(1), Double.NaN, false))
                .isInstanceOf(IllegalArgumentException.class);
    }
}
