package io.mongowatch.ledger.document;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GrowingFieldTest {
    private static Map<String, Double> sizes(String text) {
        return Stream.of(text.split(" "))
                .map(field -> field.split("="))
                .collect(Collectors.toMap(field -> field[0], field -> Double.valueOf(field[1])));
    }

    @ParameterizedTest
    @CsvSource({
        "log.7 log.8, , log",
        "seen.ann seen.bob, , seen",
        "a.log.7, a.log.deep=9, a.log",
        "a.x a.y, a.x.deep=9, a",
        "a a, a.log=9, a.log",
        "a, b=9, a",
        ", a=9 b=5, a",
        "a b, a=5 b=9, b",
        ", a=9 b=5;a=9 b=6, b",
        ", a=5 b=9;a=5 b=9, b",
        "stamp, a=9 b=5;a=9 b=6, b",
        "stamp, a=9;a=9, stamp",
        "a.x.1, a.y=5;a.y=6, a.x",
        ", a.x=9 b=5;a.y=9 b=6, b",
        "posts.1.comments.7 posts.1.title views, posts.1.comments=9, posts.1.comments",
        "ann.7 ann.8, $$ROOT.bob=9, $$ROOT.ann",
        "ann bob, $$ROOT.bob=9, $$ROOT",
        "ann.7, $$ROOT=9, $$ROOT.ann"
    })
    void theFieldIsTheOneThatGrewOrElseTheOneWritten(String written, String measured, String expected) {
        GrowingField field = new GrowingField();
        Stream.ofNullable(written).flatMap(paths -> Stream.of(paths.split(" "))).forEach(field::updated);
        Stream.ofNullable(measured)
                .flatMap(all -> Stream.of(all.split(";")))
                .forEach(each -> field.measured(sizes(each)));
        assertThat(field.path()).isEqualTo(expected);
    }

    @Test
    void aRecalledNameIsNotReplacedByAFieldThatIsMerelyLarge() {
        GrowingField field = new GrowingField();
        field.recall("log");
        field.measured(Map.of("picture", 5e6, "log", 1e6));
        assertThat(field.path()).isEqualTo("log");
        field.measured(Map.of("picture", 6e6, "log", 1e6));
        assertThat(field.path()).isEqualTo("picture");
    }

    @Test
    void aMapIsStillOneAfterARestart() {
        GrowingField field = new GrowingField();
        field.recall("$$ROOT.ann");
        field.updated("bob.3");
        assertThat(field.path()).isEqualTo("$$ROOT.bob");
    }
}
