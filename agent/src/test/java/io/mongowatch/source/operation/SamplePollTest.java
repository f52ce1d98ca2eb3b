package io.mongowatch.source.operation;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.source.FakeCluster;
import org.junit.jupiter.api.Test;

class SamplePollTest {
    private final FakeCluster cluster = new FakeCluster().sharded("a");

    SamplePollTest() {
        cluster.router.on("$currentOp").rows("""
                {shard: 'a', count: 1, state: 'running',
                 ns: 'shop.orders', op: 'query', appName: 'api', planSummary: 'COLLSCAN', micros: 5000,
                 login: {user: 'shop', db: 'admin'}, brief: {find: 'orders', filter: {user_id: 7}}}""");
    }

    @Test
    void aRunningQueryIsCaughtWithItsShapePlanAndLogin() {
        cluster.start(SamplePoll.SPEC);
        cluster.time.advance(ofMillis(500));
        assertThat(cluster.observed(TopShapes.class))
                .flatExtracting(TopShapes::uses)
                .singleElement()
                .satisfies(use -> {
                    assertThat(use.shape().text()).isEqualTo("find {user_id: ?}");
                    assertThat(use.plan()).isEqualTo(Plan.COLLECTION_SCAN);
                    assertThat(use.appName()).isEqualTo("api");
                    assertThat(use.user()).isEqualTo("shop@admin");
                });
    }
}
