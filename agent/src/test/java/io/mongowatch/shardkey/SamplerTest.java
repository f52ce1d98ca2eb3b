package io.mongowatch.shardkey;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.Facts;
import io.mongowatch.schedule.Priority;
import io.mongowatch.source.FakeCluster;
import io.vertx.core.Future;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SamplerTest {
    private final FakeCluster cluster = new FakeCluster().sharded("a", "b");

    SamplerTest() {
        cluster.router.on("$match").rows("{r: 1, b: 100, v: [7, 1]}");
        cluster.router.on("\"$sample\"").rows("{_id: 1}");
        cluster.router.on("listCollections").rows("{type: 'collection'}");
        cluster.router.on("hello").answer("{msg: 'isdbgrid'}");
        cluster.router.on("listShards").answer("{shards: [{_id: 'a'}, {_id: 'b'}]}");
        cluster.router.on("unsplittable").rows("{key: {region: 1}, uuid: 1}");
        cluster.router.on("chunksize").rows("{value: 64}");
        cluster.router.on("\"chunks\"").rows("{min: {region: 0}, shard: 'a'}", "{min: {region: 5}, shard: 'b'}");
        cluster.router
                .on("$collStats")
                .rows(
                        "{count: 60000, size: 6e6, indexes: 10, orphans: 10000}",
                        "{count: 50000, size: 5e6, indexes: 5}");
    }

    private Future<SampledDocuments> take(int size) {
        Sampler sampler = new Sampler(cluster.servers.router(Priority.BULK).forDocuments(), Facts.ORDERS);
        return cluster.finish(sampler.take(List.of(ShardKey.parse("{user: 1}")), size));
    }

    @Test
    void aShardedCollectionHasItsKeyAndOwnersAndNoOrphans() {
        SampledDocuments sample = take(100).result();
        assertThat(sample.current()).hasToString("{region: 1}");
        assertThat(sample.owners().values()).containsExactly("a", "b");
        assertThat(sample.shards()).isEqualTo(2);
        assertThat(List.of(sample.documents(), sample.sizeBytes(), sample.indexBytes(), sample.chunkSizeBytes()))
                .containsExactly(1e5, 1e7, 15.0, 64.0 * 1024 * 1024);
        assertThat(sample.rows()).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({"100, 0", "2000, 1"})
    void aSampleThatIsLargeBesideTheSmallestShardIsAScan(int size, int scans) {
        take(size);
        assertThat(cluster.router.received("$sampleRate")).hasSize(scans);
    }

    @Test
    void aReplicaSetIsNotAskedAboutSharding() {
        cluster.router.on("hello").answer("{setName: 'rs'}");
        assertThat(take(100).result().current()).isNull();
        assertThat(cluster.router.received("config")).isEmpty();
        assertThat(cluster.router.received("listShards")).isEmpty();
    }

    @Test
    void aViewIsRefused() {
        cluster.router.on("listCollections").rows("{type: 'view'}");
        assertThat(take(100).cause()).hasMessage("shop.orders is a view, not a plain collection");
    }
}
