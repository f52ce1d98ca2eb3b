package io.mongowatch.parse.collection;

import static io.mongowatch.mongo.Commands.array;
import static io.mongowatch.mongo.Commands.doc;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.parse.Reply;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DocumentKindsTest {
    @ParameterizedTest
    @CsvSource({"string, int, 3, false", "string, int, 2, true", "int, double, 300, true", "string, null, 300, true"})
    void onlyAFieldOfTwoUnlikeTypesIsAskedAbout(String usual, String other, int count, boolean nothing) {
        assertThat(new DocumentKinds(Map.of("id", Map.of(usual, 700, other, count))).hasNothingToAsk())
                .isEqualTo(nothing);
    }

    @ParameterizedTest(name = "{4}")
    @CsvSource({
        "830, 830, 170, 170, two classes, true",
        "830, 200, 170, 60, many classes, true",
        "900, 0, 100, 0, a slip, false",
        "900, 0, 100, 100, a release that also adds a field, false",
        "995, 300, 5, 5, an optional field that the few lack by chance, false",
        "900, 900, 100, 1, one stray field, false"
    })
    void eachTypeNeedsAFieldOfItsOwn(int usual, int usualOwn, int odd, int oddOwn, String name, boolean byKind) {
        DocumentKinds kinds = new DocumentKinds(Map.of("id", Map.of("string", usual, "int", odd)));
        Reply reply = new Reply(
                doc("path0", array(doc("documents", usual, "own", usualOwn), doc("documents", odd, "own", oddOwn))));
        assertThat(kinds.read(reply)).isEqualTo(byKind ? Set.of("id") : Set.of());
    }
}
