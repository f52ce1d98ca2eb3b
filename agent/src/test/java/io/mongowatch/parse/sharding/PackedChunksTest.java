package io.mongowatch.parse.sharding;

import static io.mongowatch.mongo.Commands.doc;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.Key;
import io.mongowatch.model.sharding.ShardedCollection.Chunk;
import io.mongowatch.parse.BsonKey;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PackedChunksTest {
    @ParameterizedTest
    @ValueSource(ints = {0, 1, 127, 128, 129, 1000})
    void chunksOfAnyTypeComeBackAsTheyWentInWithOrWithoutGaps(int count) {
        Random random = new Random(count);
        List<Chunk> chunks = new ArrayList<>();
        PackedChunks.Builder packed = new PackedChunks.Builder();
        Key min = BsonKey.parse("{k: {$minKey: 1}}");
        for (int i = 0; i < count; i++) {
            Key max = BsonKey.of(doc("k", i < 500 ? i : "x".repeat(random.nextInt(300))));
            chunks.add(new Chunk(min, max, "shard" + random.nextInt(3)));
            packed.add(chunks.get(i));
            min = random.nextInt(5) == 0 ? BsonKey.of(doc("k", (long) -i)) : max;
        }
        assertThat(packed.build()).isEqualTo(chunks);
    }
}
