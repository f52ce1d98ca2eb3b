package io.mongowatch.parse.collection;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TopLevelKeysTest {
    /** Each word is a document, and each letter one of its names. */
    @ParameterizedTest
    @CsvSource({
        "a a a b c d e f g h i j, true",
        "xa xb xc xd xe xf xg xh, true",
        "ab ab ab ab ab ab ab ab, false",
        "abcdefghij, false",
        "abcdefghij x x x x x x x, false",
        "a b c d a b c d a b c d, false"
    })
    void namesAreKeysWhereMostDocumentsHaveTheirOwn(String documents, boolean keys) {
        assertThat(TopLevelKeys.differ(Stream.of(documents.split(" "))
                        .map(names -> List.of(names.split("")))
                        .toList()))
                .isEqualTo(keys);
    }
}
