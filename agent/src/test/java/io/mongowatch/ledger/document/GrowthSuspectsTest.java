package io.mongowatch.ledger.document;

import static io.mongowatch.model.Unit.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.Facts;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.MemoryPool;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.write.Write;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.signal.SubjectMaps;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GrowthSuspectsTest {
    private static final Namespace CALM = new Namespace("shop", "calm");
    private final MemoryPool pool = new MemoryPool(4 * MIB);
    private final GrowthSuspects suspects = new GrowthSuspects(new SubjectMaps(pool), pool);

    private void update(Namespace namespace, int id) {
        Write write = Facts.update(0, namespace, BsonKey.parse("{_id: " + id + "}"), "n", 10, 1);
        suspects.written(namespace, List.of(write), MIB, 0);
    }

    @Test
    void aFloodDoesNotMakeAnotherCollectionForgetItsDocument() {
        for (int round = 0; round < 3; round++) {
            update(CALM, 1);
            for (int id = 0; id < 25_000; id++) {
                update(new Namespace("shop", "flood"), round * 25_000 + id);
            }
        }
        assertThat(suspects.due()).containsExactly(new DocumentId(CALM, BsonKey.parse("{_id: 1}")));
    }

    private static DocumentId id(int id) {
        return new DocumentId(CALM, BsonKey.parse("{_id: " + id + "}"));
    }

    private void write(int id, String path, int bytes, int weight, long now) {
        suspects.written(CALM, List.of(Facts.update(now, CALM, id(id).key(), path, bytes, weight)), 1000, now);
    }

    @ParameterizedTest
    @CsvSource({
        "2, n, 1, 1, false",
        "3, n, 1, 1, true",
        "1, n, 498, 1, false",
        "1, n, 499, 1, true",
        "1, n, 49, 10, true",
        "1, a.48, 10, 1, false",
        "1, a.49, 10, 1, true"
    })
    void aNewDocumentIsDueOnceItIsWrittenThriceOrMayBeHalfTheFloor(
            int writes, String path, int bytes, int weight, boolean due) {
        IntStream.range(0, writes).forEach(i -> write(1, path, bytes, weight, 1));
        assertThat(suspects.due().contains(id(1))).isEqualTo(due);
    }

    @ParameterizedTest
    @CsvSource({"399, 6000, true", "398, 6000, false", "399, 5999, false"})
    void aSmallDocumentIsDueAgainAfterARestOnceItMayHaveReachedTheFloor(int bytes, long now, boolean due) {
        write(1, "n", 600, 1, 1);
        suspects.measured(id(1), 600, 1000);
        write(1, "n", bytes, 1, now);
        assertThat(suspects.due().contains(id(1))).isEqualTo(due);
    }

    @Test
    void theLikeliestToBeLargeComeFirst() {
        write(1, "n", 600, 1, 1);
        write(2, "n", 900, 1, 1);
        write(3, "n", 700, 1, 1);
        suspects.forget(id(3));
        assertThat(suspects.due()).containsExactly(id(2), id(1));
    }

    @Test
    void aFloodForgetsItsOwnOldestHints() {
        update(CALM, 0);
        update(CALM, 0);
        IntStream.range(1, 25_000).forEach(id -> update(CALM, id));
        IntStream.of(0, 24_000, 24_000).forEach(id -> update(CALM, id));
        assertThat(suspects.due()).containsExactly(id(24_000));
    }

    @Test
    void aDroppedCollectionGivesItsRoomBack() {
        Namespace dropped = new Namespace("shop", "dropped");
        IntStream.range(0, 12_000).forEach(id -> update(dropped, id));
        suspects.dropped(dropped);
        IntStream.range(0, 12_000).forEach(id -> update(CALM, id));
        update(CALM, 0);
        update(CALM, 0);
        assertThat(suspects.due()).containsExactly(id(0));
    }

    @Test
    void hintsGiveWayWhenTheirPoolIsSmall() {
        MemoryPool small = new MemoryPool(100_000);
        GrowthSuspects few = new GrowthSuspects(new SubjectMaps(small), small);
        IntStream.range(0, 5000).forEach(id -> few.measured(id(id), 10, 1));
        assertThat(small.dropped()).as("a flood in one collection").isZero();
        IntStream.range(0, 500)
                .forEach(i -> few.measured(new DocumentId(new Namespace("shop", "c" + i), id(0).key()), 10, 1));
        assertThat(few.sizeBytes()).isBetween(1L, 100_000L);
        assertThat(small.dropped()).isPositive();
    }
}
