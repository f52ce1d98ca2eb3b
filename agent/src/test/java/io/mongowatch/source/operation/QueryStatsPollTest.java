package io.mongowatch.source.operation;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.source.FakeCluster;
import org.junit.jupiter.api.Test;

class QueryStatsPollTest {
    private final FakeCluster cluster = new FakeCluster().sharded("a");
    private final ShapeLedger ledger = new ShapeLedger();
    private final QueryStatsPoll poll = new QueryStatsPoll(cluster.engine, cluster.servers, ledger);

    private void read(int entries, int runs) {
        read(entries, runs, 0);
    }

    private void read(int entries, int runs, int skipped) {
        cluster.router
                .on("serverStatus")
                .answer("{metrics: {queryStats: {numEntries: %d, numRateLimitedRequests: %d}}}"
                        .formatted(entries, skipped));
        cluster.router
                .on("$queryStats")
                .rows("{keyHash: 'h', appName: 'api', runs: " + runs + ", micros: " + runs * 100
                        + ", shape: {cmdNs: {db: 'shop', coll: 'orders'}, command: 'find',"
                        + " filter: {user_id: {$eq: '?number'}}}}");
        assertThat(cluster.finish(poll.read()).succeeded()).isTrue();
        cluster.time.advance(ofSeconds(30));
    }

    @Test
    void onlyWhatRanBetweenTwoReadsCounts() {
        read(1, 1_000_000);
        read(1, 1_005_000);
        assertThat(ledger.top(cluster.time.millis()).uses()).singleElement().satisfies(use -> {
            assertThat(use.shape().text()).isEqualTo("find {user_id: ?}");
            assertThat(use.seconds()).isEqualTo(0.5);
        });
    }

    @Test
    void whereItIsOffItIsNeverAskedFor() {
        read(0, 1);
        read(0, 1);
        assertThat(cluster.router.received("$queryStats")).isEmpty();
        assertThat(cluster.router.received("serverStatus")).hasSize(1);
    }

    /** 9.0 records one query in a hundred by default. */
    @Test
    void theTimeOfASampleIsScaledUpByThePresentRate() {
        read(1, 1_000_000, 7);
        read(1, 1_000_050, 7 + 4950);
        assertThat(ledger.top(cluster.time.millis()).uses())
                .extracting(TopShapes.Use::seconds)
                .containsExactly(0.5);
    }
}
