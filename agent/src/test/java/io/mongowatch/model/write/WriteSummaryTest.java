package io.mongowatch.model.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.mongowatch.detect.Facts;
import io.mongowatch.model.Namespace;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class WriteSummaryTest {
    private static final Namespace ORDERS = new Namespace("shop", "orders");
    private static final Namespace USERS = new Namespace("shop", "users");

    private static Write update(long atMillis, Namespace namespace, int id, String path, int bytes, int weight) {
        return Facts.update(atMillis, namespace, Facts.key("{_id: " + id + "}"), path, bytes, weight);
    }

    @Test
    void writesThatAreAlikeShareAGroupHoweverTheyAreInterleaved() {
        List<Write> writes = List.of(
                update(1100, ORDERS, 1, "a.x", 8, 1),
                update(1200, USERS, 1, "a.x", 8, 1),
                update(1300, ORDERS, 2, "b", 8, 1),
                update(1900, ORDERS, 3, "a.y", 8, 4),
                update(2000, ORDERS, 4, "a.y", 8, 1));
        WriteSummary summary = new WriteSummary(writes);
        assertThat(summary.groups())
                .extracting(
                        WriteGroup::namespace,
                        WriteGroup::paths,
                        WriteGroup::count,
                        WriteGroup::isEstimated,
                        WriteGroup::lastMillis)
                .containsExactly(
                        tuple(ORDERS, List.of("a.x", "a.y"), 5.0, true, 1900L),
                        tuple(ORDERS, List.of("b"), 1.0, false, 1300L),
                        tuple(ORDERS, List.of("a.y"), 1.0, false, 2000L),
                        tuple(USERS, List.of("a.x"), 1.0, false, 1200L));
        assertThat(summary.collections()).extracting(CollectionWrites::count).containsExactly(7.0, 1.0);
        assertThat(summary.collections().stream()
                        .mapToDouble(CollectionWrites::oplogBytes)
                        .sum())
                .isEqualTo(writes.stream().mapToDouble(Write::oplogBytes).sum());
        assertThat(summary.collections().get(0).writes())
                .extracting(Write::atMillis)
                .containsExactly(1100L, 1300L, 1900L, 2000L);
    }

    @Test
    void aRunOfOneOperationIsPartedAtEachSecond() {
        Write write = update(0, ORDERS, 1, "a", 8, 1);
        assertThat(new WriteSummary(List.of(write.at(998), write.at(999), write.at(1000))).groups())
                .extracting(WriteGroup::count)
                .containsExactly(2.0, 1.0);
    }

    @Test
    void aGroupKeepsEveryKeysHashButOnlyAFewPaths() {
        List<Write> writes = IntStream.range(0, 100)
                .mapToObj(id -> update(0, ORDERS, id, "votes.user" + id, 8, 1))
                .toList();
        WriteGroup group = new WriteSummary(writes).groups().get(0);
        List<Integer> hashes = new ArrayList<>();
        group.forEachKeyHash(hashes::add);
        assertThat(hashes)
                .isEqualTo(writes.stream().map(write -> write.key().hashCode()).toList());
        assertThat(group.paths()).hasSize(WriteGroup.MAX_PATHS);
    }

    @Test
    void anUpdateWhoseKeyWasWithheldIsNoted() {
        Write keyless = Facts.update(0, USERS, Facts.key("{}"), "a", 8, 1);
        assertThat(new WriteSummary(List.of(update(0, ORDERS, 1, "a", 8, 1), keyless)).collections())
                .extracting(CollectionWrites::hasKeylessUpdate)
                .containsExactly(false, true);
    }

    @Test
    void theLargeWritesCanBePickedOut() {
        Write large = update(0, ORDERS, 2, "a", 5000, 1);
        CollectionWrites written = new WriteSummary(List.of(update(0, ORDERS, 1, "a", 8, 1), large))
                .collections()
                .get(0);
        assertThat(written.carrying(5000)).containsExactly(large);
        assertThat(written.carrying(5001)).isEmpty();
    }
}
