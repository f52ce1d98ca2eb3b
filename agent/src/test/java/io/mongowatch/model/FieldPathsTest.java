package io.mongowatch.model;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FieldPathsTest {
    @ParameterizedTest
    @CsvSource({
        "body.subscribers.items, body.subscribers.items",
        "threads.1.list, threads",
        "seen.user4711.log, seen",
        "seen.a@b.c, seen",
        "v2.line1.x, v2.line1.x",
        "byDay.d2026_01, byDay",
        "my-field.x, ''",
        "$a.b, ''",
        "'', ''"
    })
    void onlyWhatLooksLikeAFieldsNameIsPlain(String path, String plain) {
        assertThat(FieldPaths.plainPrefix(path)).isEqualTo(plain);
    }
}
