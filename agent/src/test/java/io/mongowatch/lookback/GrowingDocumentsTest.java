package io.mongowatch.lookback;

import static io.mongowatch.mongo.Commands.doc;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.mongowatch.detect.Facts;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.model.write.Write;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.signal.Curve;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class GrowingDocumentsTest {
    private static final long HOUR = 3_600_000;
    private static final int WRITES = 72;
    private static final DocumentId CHAT = new DocumentId(Facts.ORDERS, Facts.key("{_id: 1}"));

    private final GrowingDocuments documents =
            new GrowingDocuments(namespace -> true, new MemoryBudget(96 << 20).forLookBack(), (WRITES + 1) * HOUR);

    private void write(int hour, String path, int bytes) {
        documents.take(
                List.of(
                        path.isEmpty()
                                ? new Write(
                                        hour * HOUR,
                                        Facts.ORDERS,
                                        Write.Op.REPLACE,
                                        CHAT.key(),
                                        1,
                                        bytes,
                                        List.of(),
                                        "",
                                        0)
                                : Facts.update(hour * HOUR, Facts.ORDERS, CHAT.key(), path, bytes, 1)),
                "a");
    }

    /** In the path, # stands for the hour. */
    @ParameterizedTest
    @CsvSource({
        "log.#, 10000, 0, log",
        "by.user.k#, 10000, 0, by.user",
        "log, 50000, 10000, log",
        "state.log, 50000, 10000, state.log",
        "'', 50000, 10000, ''"
    })
    void pushesNewKeysAndLargerValuesAreWorkedBackFromThePresentSize(String path, int bytes, int more, String field) {
        IntStream.rangeClosed(1, WRITES)
                .forEach(hour -> write(hour, path.replace("#", "" + hour), bytes + more * hour));
        assertThat(documents.suspects()).containsExactly(CHAT);
        TrackedDocument past = documents.pastOf(CHAT, 2e6).orElseThrow().document();
        Curve sizes = new Curve(100, past.sizes());
        assertThat(past.field()).isEqualTo(field);
        assertThat(sizes.valueAt(WRITES * HOUR)).isEqualTo(2e6);
        assertThat(sizes.rise(0, WRITES * HOUR)).isCloseTo(WRITES * 10_000, withinPercentage(2));
        assertThat(sizes.valueAt(WRITES / 2 * HOUR)).isCloseTo(2e6 - WRITES / 2.0 * 10_000, withinPercentage(2));
    }

    @ParameterizedTest
    @ValueSource(strings = {"slots.#", "settings.k#", "blob"})
    void overwritingIsNoGrowth(String path) {
        Random random = new Random(1);
        IntStream.rangeClosed(1, WRITES)
                .forEach(hour -> write(hour, path.replace("#", "" + random.nextInt(200)), 2500));
        assertThat(documents.suspects()).isEmpty();
    }

    @Test
    void anEstimateThatThePresentSizeBeliesIsDropped() {
        IntStream.rangeClosed(1, WRITES).forEach(hour -> write(hour, "log." + hour, 10_000));
        assertThat(documents.pastOf(CHAT, 300_000)).isEmpty();
    }

    @Test
    void aDeleteOrADropForgetsTheDocument() {
        write(1, "log.1", 100_000);
        documents.take(
                List.of(new Write(HOUR, Facts.ORDERS, Write.Op.DELETE, CHAT.key(), 1, 0, List.of(), "", 0)), "a");
        assertThat(documents.suspects()).isEmpty();
        write(2, "log.1", 100_000);
        documents.dropped(Facts.ORDERS);
        assertThat(documents.suspects()).isEmpty();
    }

    @Test
    void aFloodOfOtherDocumentsDoesNotCrowdOutASlowOne() {
        for (int hour = 1; hour <= WRITES; hour++) {
            write(hour, "log." + hour, 500);
            for (int other = 0; other < 2000; other++) {
                documents.take(
                        List.of(Facts.update(
                                hour * HOUR + other * 1000L,
                                Facts.ORDERS,
                                BsonKey.of(doc("_id", hour * 10_000 + other)),
                                "items.3",
                                200,
                                1)),
                        "a");
            }
        }
        assertThat(documents.suspects()).containsExactly(CHAT);
    }
}
