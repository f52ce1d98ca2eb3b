package io.mongowatch.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.UnknownEntries;
import io.mongowatch.model.write.Write;
import java.util.List;

/** What both feeds promise: the same writes, each once and in order, and the same drops. */
final class FeedContract {
    private FeedContract() {}

    static void assertSameWrites(String database, FeedTap expected, FeedTap actual) {
        for (String shard : List.of("shard1", "shard2")) {
            List<Write> wanted = comparable(expected, database, shard);
            List<Write> given = comparable(actual, database, shard);
            assertThat(wanted).hasSizeGreaterThan(100);
            for (int i = 0; i < Math.min(wanted.size(), given.size()); i++) {
                assertThat(describe(given.get(i)))
                        .as("write %d of %s", i, shard)
                        .isEqualTo(describe(wanted.get(i)));
                assertThat(given.get(i).atMillis()).isCloseTo(wanted.get(i).atMillis(), within(1500L));
            }
            assertThat(given).hasSameSizeAs(wanted);
        }
        assertThat(actual.all(CollectionGone.class).stream()
                        .filter(gone -> gone.namespace().database().equals(database)))
                .containsExactlyInAnyOrderElementsOf(expected.all(CollectionGone.class).stream()
                        .filter(gone -> gone.namespace().database().equals(database))
                        .toList());
        for (FeedTap tap : List.of(expected, actual)) {
            assertThat(tap.all(Gap.class)).isEmpty();
            assertThat(tap.all(UnknownEntries.class)).isEmpty();
            assertThat(tap.writes(""))
                    .noneMatch(write -> write.namespace().isInternal()
                            || write.namespace().toString().matches("ignored.*|.*tmp_.*"));
        }
    }

    /** Change streams hide time series. */
    private static List<Write> comparable(FeedTap tap, String database, String shard) {
        return tap.writes(shard).stream()
                .filter(write -> write.namespace().database().equals(database)
                        && !write.namespace().collection().equals("readings"))
                .toList();
    }

    private static List<Object> describe(Write write) {
        return List.of(
                write.namespace(),
                write.op(),
                write.key().json(),
                write.weight(),
                write.bytes(),
                write.paths(),
                write.largestPath(),
                write.largestBytes());
    }
}
