package io.mongowatch.source.write.changestream;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.config.Tunings;
import io.mongowatch.model.AlertSettings;
import io.mongowatch.model.Allowance;
import io.mongowatch.model.FeedSettings;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.NamespacePattern;
import io.mongowatch.model.Tuning;
import io.mongowatch.parse.Reply;
import java.util.List;
import java.util.Random;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NamespaceFilterTest {
    private final Random random = new Random(1);

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "{}                              | {}",
                "{include: '*'}                  | {}",
                "{exclude: [logs, 'shop.tmp']}   | {$nor: [{'ns.db': 'logs'}, {'ns.db': 'shop', 'ns.coll': 'tmp'}]}",
                "{include: 'shop.*'}             | {$or: [{'ns.db': 'shop'}]}"
            })
    void plainNamesAreComparedWhole(String namespaces, String filter) {
        assertThat(NamespaceFilter.of(Tunings.of("namespaces: " + namespaces, List.of())))
                .isEqualTo(BsonDocument.parse(filter));
    }

    @Test
    void theServerNeverDropsAWatchedCollection() {
        int dropped = 0;
        for (int round = 0; round < 20_000; round++) {
            List<NamespacePattern> patterns = List.of(new NamespacePattern(text("ab*.+")));
            boolean including = random.nextBoolean();
            Tuning tuning = new Tuning(
                    including ? patterns : List.of(),
                    including ? List.of() : patterns,
                    List.of(),
                    List.of(),
                    AlertSettings.DEFAULT,
                    Allowance.DEFAULT,
                    FeedSettings.DEFAULT);
            Namespace namespace = new Namespace(text("ab+"), text("ab.+"));
            Reply filter = new Reply(NamespaceFilter.of(tuning));
            boolean passes = (!filter.has("$or") || anyMatches(filter.children("$or"), namespace))
                    && !anyMatches(filter.children("$nor"), namespace);
            assertThat(passes || !tuning.watches(namespace))
                    .as("%s and %s", patterns, namespace)
                    .isTrue();
            dropped += passes ? 0 : 1;
        }
        assertThat(dropped).isGreaterThan(5000);
    }

    private String text(String letters) {
        return random.ints(1 + random.nextInt(4), 0, letters.length())
                .mapToObj(at -> letters.substring(at, at + 1))
                .collect(joining());
    }

    private static boolean anyMatches(List<Reply> clauses, Namespace namespace) {
        return clauses.stream()
                .anyMatch(clause -> clause.bson().entrySet().stream().allMatch(test -> {
                    String name = test.getKey().equals("ns.db") ? namespace.database() : namespace.collection();
                    return test.getValue().isString()
                            ? test.getValue().asString().getValue().equals(name)
                            : name.matches(test.getValue().asRegularExpression().getPattern());
                }));
    }
}
