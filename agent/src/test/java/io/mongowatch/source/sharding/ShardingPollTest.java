package io.mongowatch.source.sharding;

import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.source.FakeCluster;
import io.mongowatch.source.Poll;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ShardingPollTest {
    private static final String LONG_BOUND = "{k: '%06d" + "x".repeat(4000) + "'}";

    private final FakeCluster cluster = new FakeCluster().sharded("a");

    @BeforeEach
    void oneShardedCollection() {
        cluster.router.on("\"find\"").rows();
        cluster.router.on("\"collections\"").rows("{_id: 'shop.orders', uuid: 1, key: {k: 1}}");
    }

    private final Poll poll = new ShardingPoll(cluster.engine, cluster.servers);

    private ShardedCollection read() {
        cluster.finish(poll.read());
        return cluster.engine.inventory().sharded().get(new Namespace("shop", "orders"));
    }

    private boolean dropped(MemoryBudget.Share share) {
        return cluster.engine.inventory().memory().pool(share).dropped() > 0;
    }

    private static String[] ranges(int count, String fields) {
        return IntStream.range(0, count)
                .mapToObj(i -> "{" + fields + ", min: " + LONG_BOUND.formatted(i) + ", max: "
                        + LONG_BOUND.formatted(i + 1) + "}")
                .toArray(String[]::new);
    }

    @ParameterizedTest
    @CsvSource({"100, 100", "4000, 0"})
    void chunksAreHeldWithinALimitInBytes(int chunks, int held) {
        cluster.router
                .on("\"chunks\"", "$or")
                .rows(ranges(chunks, "uuid: 1, shard: 'a', lastmod: {$timestamp: {t: 1, i: 1}}"));
        ShardedCollection orders = read();
        assertThat(orders.chunks()).hasSize(held);
        assertThat(orders.whole()).isEqualTo(held == chunks);
        assertThat(dropped(MemoryBudget.Share.CHUNKS)).isEqualTo(held < chunks);
    }

    @ParameterizedTest
    @CsvSource({"100, 100", "400, 0"})
    void zonesAreHeldWithinALimitInBytes(int ranges, int held) {
        cluster.router.on("\"tags\"").rows(ranges(ranges, "ns: 'shop.orders', tag: 'east'"));
        ShardedCollection orders = read();
        assertThat(orders.zones()).hasSize(held);
        assertThat(orders.whole()).isEqualTo(held == ranges);
        assertThat(dropped(MemoryBudget.Share.ZONES)).isEqualTo(held < ranges);
    }

    @Test
    void aWithheldBoundLeavesTheCollectionWithoutAMap() {
        cluster.router
                .on("\"chunks\"", "$or")
                .rows("{uuid: 1, shard: 'a', lastmod: {$timestamp: {t: 1, i: 1}}, min: {k: 1}}");
        assertThat(read()).matches(orders -> orders.chunks().isEmpty() && !orders.whole());
        cluster.router.on("\"chunks\"", "$or").rows();
        cluster.time.advance(ofHours(2));
        assertThat(read().whole()).isTrue();
    }

    @Test
    void aRefinedKeyHasItsChunksReadAgain() {
        String chunk = "{uuid: 1, shard: 'a', lastmod: {$timestamp: {t: 1, i: 1}}, min: %s, max: {k: 2}}";
        cluster.router.on("\"chunks\"", "\"t\": 0").rows(chunk.formatted("{k: 1}"));
        read();
        cluster.router.on("\"chunks\"", "\"t\": 0").rows(chunk.formatted("{k: 1, j: 0}"));
        cluster.router.on("\"collections\"").rows("{_id: 'shop.orders', uuid: 1, lastmodEpoch: 2, key: {k: 1, j: 1}}");
        assertThat(read().chunks())
                .extracting(ShardedCollection.Chunk::min)
                .containsExactly(BsonKey.parse("{k: 1, j: 0}"));
    }
}
