package io.mongowatch.model.collection;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.Namespace;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IndexUseTest {
    /** Such as {@code a:1 b:-1 UNIQUE}. */
    private static IndexUse.Index index(String text) {
        List<String> words = List.of(text.split(" "));
        return new IndexUse.Index(
                text,
                words.stream()
                        .filter(word -> word.contains(":"))
                        .map(word -> new IndexUse.Field(word.split(":")[0], word.split(":")[1]))
                        .toList(),
                Stream.of(IndexUse.Trait.values())
                        .filter(trait -> words.contains(trait.name()))
                        .collect(Collectors.toSet()),
                words.contains("french") ? "fr" : "",
                words.contains("idle") ? 0 : 9,
                60);
    }

    @ParameterizedTest
    @CsvSource({
        "a:1, a:1 b:1, true",
        "a:-1, a:1 b:1, true",
        "a:1 b:-1, a:-1 b:1 c:1, true",
        "a:1 SPARSE, a:1 b:1, true",
        "a:1 b:-1, a:1 b:1 c:1, false",
        "b:1, a:1 b:1, false",
        "a:1, a:1, false",
        "a:1, a:1 b:1 idle, false",
        "a:1 UNIQUE, a:1 b:1, false",
        "a:1 TTL, a:1 b:1, false",
        "a:1, a:1 b:1 PARTIAL, false",
        "a:1, a:1 b:1 SPARSE, false",
        "a:1, a:1 b:1 HIDDEN, false",
        "a:1, a:1 b:1 french, false",
        "a:hashed, a:1 b:1, false",
        "a:1, a:1 b:text, false",
        "a:1, a:1 $**:1, false",
        "region:1, region:1 b:1, false"
    })
    void anIndexIsRedundantOnlyIfAnotherServesAllItsQueriesAndNothingElseNeedsIt(
            String first, String second, boolean redundant) {
        IndexUse use = new IndexUse(new Namespace("shop", "orders"), List.of(index(first), index(second)));
        assertThat(use.covering(index(first), List.of("region")).isPresent()).isEqualTo(redundant);
    }

    @ParameterizedTest
    @CsvSource({"a:1, true", "a:1 UNIQUE, false", "a:1 TTL, false", "a:1 BUILDING, false", "region:hashed, false"})
    void anIndexWithADutyIsNeverUnused(String text, boolean unused) {
        assertThat(new IndexUse(new Namespace("shop", "orders"), List.of())
                        .isUnused(index(text + " idle"), List.of("region")))
                .isEqualTo(unused);
    }
}
