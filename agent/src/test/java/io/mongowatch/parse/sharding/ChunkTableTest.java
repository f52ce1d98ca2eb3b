package io.mongowatch.parse.sharding;

import static io.mongowatch.mongo.Commands.doc;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.parse.Reply;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.bson.BsonTimestamp;
import org.junit.jupiter.api.Test;

class ChunkTableTest {
    @Test
    void mergingOnlyWhatChangedGivesTheWholeTable() {
        Random random = new Random(2);
        TreeSet<Integer> bounds = new TreeSet<>(List.of(0, 200));
        ChunkTable table = new ChunkTable();
        for (int version = 1; version < 500; version++) {
            int point = 1 + random.nextInt(199);
            int min = bounds.lower(point);
            int max = bounds.higher(point);
            List<Integer> changed =
                    bounds.remove(point) || !bounds.add(point) ? List.of(min, max) : List.of(min, point, max);
            for (int i = 1; i < changed.size(); i++) {
                table.add(new Reply(doc(
                        "min",
                        doc("k", changed.get(i - 1)),
                        "max",
                        doc("k", changed.get(i)),
                        "shard",
                        "s",
                        "lastmod",
                        new BsonTimestamp(1, version))));
            }
            if (random.nextInt(4) == 0) {
                assertThat(table.chunks().stream()
                                .map(chunk -> BsonKey.document(chunk.min())
                                        .getInt32("k")
                                        .getValue()))
                        .containsExactlyElementsOf(bounds.headSet(200));
            }
        }
    }

    @Test
    void aLoadTooLargeForOneMergeComesOutWhole() {
        List<Integer> order = new ArrayList<>(IntStream.range(0, 21_000).boxed().toList());
        Collections.shuffle(order, new Random(3));
        ChunkTable table = new ChunkTable();
        order.forEach(i -> table.add(new Reply(
                doc("min", doc("k", i), "max", doc("k", i + 1), "shard", "a", "lastmod", new BsonTimestamp(1, 1)))));
        assertThat(table.chunks().stream().map(ShardedCollection.Chunk::min).toList())
                .isEqualTo(IntStream.range(0, 21_000)
                        .mapToObj(i -> BsonKey.of(doc("k", i)))
                        .toList());
    }
}
