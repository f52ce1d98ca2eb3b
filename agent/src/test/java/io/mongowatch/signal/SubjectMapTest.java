package io.mongowatch.signal;

import static io.mongowatch.model.Unit.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.DocumentId;
import io.mongowatch.model.MemoryPool;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.Subject;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.write.Gap;
import io.mongowatch.parse.BsonKey;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SubjectMapTest {
    private static final Namespace A = new Namespace("d", "a");
    private static final Namespace B = new Namespace("d", "b");
    private static final Namespace C = new Namespace("d", "c");
    private static final DocumentId IN_A = new DocumentId(A, BsonKey.parse("{_id: 1}"));

    private final SubjectMaps maps = new SubjectMaps(new MemoryPool(0));

    private SubjectMaps within(long maxBytes) {
        maps.moveTo(new MemoryPool(maxBytes));
        return maps;
    }

    /** In these maps a value is its own size. */
    private static int weight(Subject key, int value) {
        return 72 + key.sizeBytes() + value;
    }

    @Test
    void theEntryTouchedLongestAgoGoesFirst() {
        SubjectMap<Subject, Integer> map = within(2L * weight(A, 10)).map(size -> size);
        assertThat(map.isEmpty()).isTrue();
        assertThat(map.touch(A, () -> 10)).isEqualTo(10);
        map.put(B, 10);
        assertThat(map.touch(A, () -> 99)).isEqualTo(10);
        assertThat(map.find(B)).contains(10);
        map.put(C, 9);
        assertThat(map.keys()).containsExactly(A, C);
        assertThat(map.values()).containsExactly(10, 9);
        assertThat(map.get(B)).isNull();
        assertThat(map.isEmpty()).isFalse();
        assertThat(maps.takeEvicted()).containsExactly(B);
        assertThat(maps.takeEvicted()).isEmpty();
    }

    @Test
    void anEntryThatCanNeverFitPushesOutNoOther() {
        SubjectMap<Subject, Integer> map = within(weight(B, 1000)).map(size -> size);
        map.put(B, 1000);
        map.put(IN_A, 5000);
        assertThat(map.keys()).containsExactly(B);
        assertThat(maps.takeEvicted()).containsExactly(A);
    }

    @Test
    void theOwnerThatHoldsMostMakesRoomAndAClosedOneGivesItsShareBack() {
        MemoryPool pool = new MemoryPool(3L * weight(A, 0));
        SubjectMaps greedy = new SubjectMaps(pool);
        SubjectMap<Subject, Integer> many = greedy.map(size -> size);
        maps.moveTo(pool);
        SubjectMap<Subject, Integer> few = maps.map(size -> size);
        List.of(A, B, C).forEach(key -> many.put(key, 0));
        few.put(A, 0);
        assertThat(many.keys()).containsExactly(B, C);
        assertThat(greedy.takeEvicted()).containsExactly(A);
        greedy.close();
        List.of(B, C).forEach(key -> few.put(key, 0));
        assertThat(few.keys()).containsExactly(A, B, C);
    }

    @Test
    void aCacheGivesWayToAMapThatAVerdictRestsOnButIsNotEmptiedByIt() {
        MemoryPool pool = new MemoryPool(30L * weight(numbered(0), 0));
        maps.moveTo(pool);
        SubjectMap<Subject, Integer> map = maps.map(size -> size);
        SubjectMap<Subject, Integer> cache = maps.cache(size -> size);
        IntStream.range(0, 19).forEach(i -> map.put(numbered(i), 0));
        IntStream.range(0, 500).forEach(i -> cache.put(numbered(i), 0));
        assertThat(map.keys()).hasSize(19);
        assertThat(maps.takeEvicted()).isEmpty();
        assertThat(pool.dropped()).isEqualTo(489);

        IntStream.range(0, 500).forEach(i -> map.put(numbered(i), 0));
        assertThat(cache.keys()).hasSize(10);
    }

    private static Namespace numbered(int number) {
        return new Namespace("d", "c%05d".formatted(number));
    }

    @Test
    void aMapThatLostMostOfItsEntriesKeepsTheRestInOrder() {
        SubjectMap<Subject, Integer> map = within(MIB).map(size -> size);
        IntStream.range(0, 5000).forEach(i -> map.put(numbered(i), 0));
        map.removeIf((key, value) -> !key.label().endsWith("000"));
        assertThat(map.keys())
                .containsExactly(numbered(0), numbered(1000), numbered(2000), numbered(3000), numbered(4000));
    }

    @Test
    void aCacheEvictsWithoutNotice() {
        SubjectMap<Subject, Integer> cache = within(weight(A, 0)).cache(size -> size);
        cache.put(A, 0);
        cache.put(B, 0);
        assertThat(cache.keys()).containsExactly(B);
        assertThat(maps.takeEvicted()).isEmpty();
    }

    @Test
    void theClusterStandsForAFloodOfEvictions() {
        SubjectMap<Subject, Integer> map = within(1000).map(size -> size);
        IntStream.range(0, 1000).forEach(i -> map.put(new Namespace("d", "c" + i), 0));
        assertThat(maps.takeEvicted()).hasSize(201).contains(Subject.CLUSTER);
    }

    @Test
    void aGapEmptiesOnlyTheWindows() {
        SubjectMap<Subject, Integer> map = within(1000).map(size -> size);
        SubjectMap<Subject, Integer> windows = maps.windows(size -> size);
        map.put(A, 0);
        windows.put(A, 0);
        maps.observe(new Gap("a", Gap.Reason.HISTORY_LOST));
        assertThat(map.keys()).containsExactly(A);
        assertThat(windows.keys()).isEmpty();
        assertThat(maps.takeEvicted()).isEmpty();
    }

    @Test
    void aDropTakesTheCollectionAndItsDocuments() {
        SubjectMap<Subject, Integer> map = within(10_000).map(size -> size);
        List.<Subject>of(A, IN_A, B, new ShardId("a")).forEach(key -> map.put(key, 0));
        maps.observe(new CollectionGone(A));
        assertThat(map.keys()).containsExactly(B, new ShardId("a"));
    }

    @Test
    void aCollectionMadeAgainAfterAFloodOfDropsIsKept() {
        SubjectMap<Subject, Integer> map = within(MIB).map(size -> size);
        List<Namespace> tenants = IntStream.range(0, 600)
                .mapToObj(i -> new Namespace("d", "c" + i))
                .toList();
        tenants.forEach(tenant -> map.put(tenant, 0));
        tenants.forEach(tenant -> maps.observe(new CollectionGone(tenant)));
        map.put(tenants.get(599), 1);
        assertThat(map.entries()).isEqualTo(Map.of(tenants.get(599), 1));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void itStaysWithinItsBytesAndEvictsNoMoreThanItMust(int seed) {
        Random random = new Random(seed);
        int maxBytes = 2000 * seed;
        SubjectMap<Subject, Integer> map = within(maxBytes).map(size -> size);
        Map<Subject, Integer> expected = new LinkedHashMap<>();
        for (int step = 0; step < 2000; step++) {
            Namespace namespace = new Namespace("d", "c".repeat(1 + random.nextInt(20)));
            Subject key = random.nextInt(4) > 0
                    ? namespace
                    : new DocumentId(namespace, BsonKey.parse("{_id: '" + "k".repeat(100 * random.nextInt(4)) + "'}"));
            int size = random.nextInt(800);
            switch (random.nextInt(8)) {
                case 0 -> {
                    map.remove(key);
                    expected.remove(key);
                }
                case 1 -> {
                    maps.observe(new CollectionGone(namespace));
                    expected.keySet().removeIf(each -> namespace.equals(each.namespace()));
                }
                case 2, 3 -> {
                    map.touch(key, () -> size);
                    expected.put(key, Objects.requireNonNullElse(expected.remove(key), size));
                }
                default -> {
                    map.put(key, size);
                    expected.remove(key);
                    expected.put(key, size);
                }
            }
            Set<Subject> evicted = new HashSet<>();
            while (expected.entrySet().stream()
                            .mapToInt(entry -> weight(entry.getKey(), entry.getValue()))
                            .sum()
                    > maxBytes) {
                Subject oldest = expected.keySet().iterator().next();
                expected.remove(oldest);
                evicted.add(oldest.namespace());
            }
            assertThat(List.copyOf(map.entries().entrySet()))
                    .as("step %d", step)
                    .isEqualTo(List.copyOf(expected.entrySet()));
            assertThat(maps.takeEvicted()).as("step %d", step).isEqualTo(evicted);
        }
    }
}
