package io.mongowatch.json;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import java.io.UncheckedIOException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JsonTest {
    record Row(
            long sizeBytes,
            String name,
            @JsonSetter(nulls = Nulls.SET) @Nullable String note) {}

    @Test
    void namesAreInSnakeCaseAndAnAbsentFieldIsLeftOut() {
        assertThat(Json.write(new Row(5, "a", null))).isEqualTo("{\"size_bytes\":5,\"name\":\"a\"}");
    }

    @Test
    void anUnknownFieldIsIgnoredAndAnOptionalOneMayBeMissing() {
        assertThat(Json.read("{\"size_bytes\":5,\"name\":\"a\",\"later\":{}}", Row.class))
                .isEqualTo(new Row(5, "a", null));
    }

    @ParameterizedTest
    @ValueSource(strings = {"{\"size_bytes\":5}", "{\"name\":\"a\"}", "{\"size_bytes\":5,\"name\":null}"})
    void aRequiredFieldMustBeThere(String text) {
        assertThatThrownBy(() -> Json.read(text, Row.class)).isInstanceOf(UncheckedIOException.class);
    }

    @Test
    void aNestedKeyKeepsItsNullsAndItsNames() {
        String key = "{\"userId\":null,\"_id\":{\"$numberLong\":\"7\"}}";
        assertThat(Json.write(List.of(Json.tree(key)))).isEqualTo("[" + key + "]");
    }
}
