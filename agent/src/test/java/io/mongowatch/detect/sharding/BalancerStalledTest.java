package io.mongowatch.detect.sharding;

import static io.mongowatch.model.Unit.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.Rig;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Topology;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.sharding.BalancerStatus;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.model.sharding.ShardingMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BalancerStalledTest {
    private static final Namespace ORDERS = new Namespace("shop", "orders");
    private final Rig rig = new Rig(new BalancerStalled());

    private List<Diagnosis> afterTwoHoursWithTheBalancerOff(double mibPerMinute) {
        CollectionStats.Buckets none = new CollectionStats.Buckets(0, 0, 0);
        List<Diagnosis> found = rig.step(
                0,
                new Topology(
                        Topology.Kind.SHARDED,
                        "8.0",
                        Stream.of("a", "b")
                                .map(name -> new Topology.Shard(name, List.of(), Set.of(), false))
                                .toList()),
                new ShardingMap(Map.of(
                        ORDERS,
                        new ShardedCollection(
                                ORDERS,
                                List.of("_id"),
                                "",
                                128 * MIB,
                                true,
                                List.of(),
                                Map.of(),
                                List.of(),
                                List.of()))));
        for (int minute = 0; minute < 120; minute++) {
            found = rig.step(
                    60,
                    new BalancerStatus(rig.now, false, true, 0, List.of()),
                    new CollectionStats(
                            rig.now,
                            ORDERS,
                            false,
                            Map.of("a", Rig.part((1000 + minute * mibPerMinute) * MIB, none), "b", Rig.part(0, none))));
        }
        return found;
    }

    @Test
    void anImbalanceThatGrowsSlowlyIsFound() {
        assertThat(afterTwoHoursWithTheBalancerOff(2))
                .extracting(Diagnosis::culprit)
                .containsExactly("off");
    }

    @Test
    void anImbalanceThatStandsStillIsNot() {
        assertThat(afterTwoHoursWithTheBalancerOff(0)).isEmpty();
    }
}
