package io.mongowatch.source.operation;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.operation.Waits;
import io.mongowatch.source.FakeCluster;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WaitSearchTest {
    @ParameterizedTest
    @CsvSource({"true, 2", "false, 0"})
    void thoseThatQueueForATicketCountOnlyBesideOneThatStandsStill(boolean still, int queues) {
        FakeCluster cluster = new FakeCluster().sharded("a");
        cluster.router
                .on("$currentOp")
                .rows("{shard: 'a', desc: 'fsyncLockWorker', host: 'a:1', opid: 'a:9', global: true}");
        cluster.router
                .on("$group")
                .rows(
                        "{_id: {shard: 'a', ns: 'shop.orders'}, still: " + still
                                + ", waiting: 4, exclusive: 0, micros: 0}",
                        "{_id: {shard: 'a', ns: 'shop.carts'}, still: false, waiting: 3, exclusive: 0, micros: 0}");
        Waits waits = cluster.finish(new WaitSearch(cluster.engine, cluster.servers).run())
                .result();
        assertThat(waits.shards().values())
                .flatExtracting(Waits.OnShard::queues)
                .hasSize(queues);
    }

    @ParameterizedTest
    @CsvSource({"prepared, 1", "idle, 0"})
    void aPrepareConflictCountsOnlyWhileATransactionIsPrepared(String field, int shards) {
        FakeCluster cluster = new FakeCluster().sharded("a");
        cluster.router.on("$currentOp").rows("{shard: 'a', host: 'a:1', open: 2e7, " + field + ": 2e7}");
        cluster.router
                .on("$group")
                .rows("{_id: {shard: 'a', ns: 'shop.orders'}, still: true, forPrepared: true,"
                        + " waiting: 1, exclusive: 0, micros: 2e7}");

        assertThat(cluster.finish(new WaitSearch(cluster.engine, cluster.servers).run())
                        .result()
                        .shards())
                .hasSize(shards);
    }
}
