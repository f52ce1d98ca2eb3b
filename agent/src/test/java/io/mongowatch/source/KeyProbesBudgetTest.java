package io.mongowatch.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.ProbeOutcome;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.model.sharding.ShardingMap;
import io.mongowatch.parse.BsonKey;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class KeyProbesBudgetTest {
    private static final Namespace ORDERS = new Namespace("shop", "orders");
    private static final ShardedCollection SHARDED = new ShardedCollection(
            ORDERS, List.of("tenant"), "", 1e8, true, List.of(), Map.of("a", 1), List.of(), List.of(), true);

    private final FakeCluster cluster = new FakeCluster().sharded("a");

    private ProbeOutcome.Result measure() {
        cluster.forgetObservations();
        cluster.ask(new Probe.MeasureValue(ORDERS, BsonKey.parse("{tenant: 1}")));
        cluster.time.advanceUntil(() -> !cluster.observed(ProbeOutcome.class).isEmpty());
        return cluster.observed(ProbeOutcome.class).get(0).result();
    }

    @Test
    void aLargeCountPostponesTheNextUntilItIsPaidFor() {
        cluster.known(new ShardingMap(Map.of(ORDERS, SHARDED)));
        cluster.router.on("$avg").rows("{bytes: 100, routed: [1]}");
        cluster.router.on("$count").rows("{n: 2000000}");
        assertThat(measure()).isEqualTo(ProbeOutcome.Result.ANSWERED);
        int sent = cluster.router.received().size();

        assertThat(measure()).isEqualTo(ProbeOutcome.Result.POSTPONED);
        assertThat(cluster.router.received()).hasSize(sent);

        cluster.time.advance(Duration.ofMinutes(2));
        assertThat(measure()).isEqualTo(ProbeOutcome.Result.ANSWERED);
    }
}
