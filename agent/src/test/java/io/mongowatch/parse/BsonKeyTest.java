package io.mongowatch.parse;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BsonKeyTest {
    private static final List<BsonKey> ASCENDING = Stream.of(
                    "{$minKey: 1}",
                    "null",
                    "-1.5",
                    "1",
                    "{$numberLong: '9007199254740992'}",
                    "{$numberLong: '9007199254740993'}",
                    "'a'",
                    "'é'",
                    "{a: 1}",
                    "{$oid: '650000000000000000000000'}",
                    "true",
                    "{$date: 5}",
                    "{$maxKey: 1}")
            .map(value -> BsonKey.parse("{k: " + value + "}"))
            .toList();

    @Test
    void keysSortAsOnTheServer() {
        List<BsonKey> shuffled = new ArrayList<>(ASCENDING);
        Collections.shuffle(shuffled, new Random(3));
        assertThat(shuffled.stream().sorted()).containsExactlyElementsOf(ASCENDING);
    }

    @Test
    void jsonKeepsTheTypeAndToStringHidesTheValue() {
        assertThat(ASCENDING)
                .allMatch(key ->
                        BsonKey.parse(key.json()).equals(key) && key.toString().equals("[key]"));
        assertThat(Stream.of("1", "1.0", "{$numberLong: '1'}")
                        .map(value -> BsonKey.parse("{k: " + value + "}").json()))
                .doesNotHaveDuplicates();
    }
}
