package io.mongowatch.signal;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConditionTest {
    @ParameterizedTest
    @CsvSource({"9.9, false, false", "10, false, true", "8, true, true", "7.9, true, false"})
    void aRisingValueStartsAtTheOnsetAndEndsUnderTheRelease(double value, boolean active, boolean met) {
        assertThat(Condition.above(10).clearsBelow(8).heldFor(ofSeconds(5)).isMetBy(value, active))
                .isEqualTo(met);
    }

    @ParameterizedTest
    @CsvSource({"10, false, false", "9.9, false, true", "11.9, true, true", "12, true, false"})
    void aFallingValueStartsUnderTheOnsetAndEndsAtTheRelease(double value, boolean active, boolean met) {
        assertThat(Condition.below(10).clearsAbove(12).isMetBy(value, active)).isEqualTo(met);
    }

    @Test
    void aReleaseOnTheBadSideOfTheOnsetDoesNotMakeItFlap() {
        assertThat(Condition.above(10).clearsBelow(20).isMetBy(15, true)).isTrue();
        assertThat(Condition.below(10).clearsAbove(2).isMetBy(5, true)).isTrue();
    }

    @Test
    void notANumberIsRefused() {
        assertThatThrownBy(() -> Condition.above(1).isMetBy(Double.NaN, false))
                .isInstanceOf(IllegalArgumentException.class);
    }
}
