package io.mongowatch.detect.sharding;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.Facts;
import io.mongowatch.model.Key;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KeyPatternTest {
    private final Layout layout = new Layout();

    private KeyPattern of(int size, IntFunction<Key> key, int inserts) {
        return KeyPattern.of(
                IntStream.range(0, size)
                        .mapToObj(i -> new KeyPattern.Written(key.apply(i), i < inserts))
                        .toList(),
                layout.collection());
    }

    @ParameterizedTest
    @CsvSource({"11, hot_range", "12, hot_key"})
    void aFewKeysShowNoPattern(int size, String cause) {
        assertThat(of(size, i -> Layout.key(1), 0).cause()).isEqualTo(cause);
    }

    @ParameterizedTest
    @CsvSource({"7, hot_range", "8, hot_key"})
    void aValueDominatesFromTwoFifths(int hits, String cause) {
        assertThat(of(20, i -> Layout.key(i < hits ? 0 : i), 0).cause()).isEqualTo(cause);
    }

    @Test
    void aPrefixOfACompoundKeyCanDominate() {
        layout.keyFields = List.of("k", "n");
        assertThat(of(20, i -> Facts.key("{k: 5, n: " + i + "}"), 20).key()).isEqualTo(Layout.key(5));
    }

    @ParameterizedTest
    @CsvSource({"1, 10, '', monotonic_key", "-1, 20, '', monotonic_key", "1, 9, '', hot_range", "1, 20, k, hot_range"})
    void aKeyIsMonotonicIfInsertsMoveItOneWayUnhashed(int step, int inserts, String hashed, String cause) {
        layout.hashedField = hashed;
        assertThat(of(20, i -> Layout.key(step * (i ^ 1)), inserts).cause()).isEqualTo(cause);
    }

    @Test
    void scatteredInsertsGiveTheirRange() {
        assertThat(of(20, i -> Layout.key(i * 7 % 20), 20))
                .isEqualTo(new KeyPattern("hot_range", null, Layout.key(0), Layout.key(19)));
    }
}
