package io.mongowatch.detect.sharding;

import static io.mongowatch.model.Unit.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.detect.Facts;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Severity;
import io.mongowatch.model.Unit;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.sharding.BalancerStatus;
import io.mongowatch.model.sharding.ShardingMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DataImbalanceTest extends DetectorTable {
    private final Layout layout = new Layout();
    private double mibWhenHealthy = 1560;
    private double mibWhenFaulty = 1670;
    private double mibOnB = 1000;
    private double orphans;
    private boolean enabled = true;
    private boolean insideWindow = true;
    private int movedSecondsAgo = 3600;

    DataImbalanceTest() {
        super(DataImbalance::new, new Timing(40, 30, 36, 10, 22));
    }

    @Override
    protected void play(boolean faulty) {
        if (rig.every(5)) {
            layout.emitTo(rig);
            rig.emit(
                    Layout.stats(rig.millis(), faulty ? mibWhenFaulty : mibWhenHealthy, mibOnB, orphans),
                    new BalancerStatus(
                            rig.millis(),
                            enabled,
                            insideWindow,
                            0,
                            List.of(Layout.moved(rig.millis() - 1000L * movedSecondsAgo, 0, "a", "b"))));
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "true | true | true | 119 | INFO | ; the balancer is moving data.",
                "true | true | true | 120 | WARNING | , and nothing is being moved.",
                "true | true | false | 5 | WARNING | , and nothing is being moved.",
                "false | true | true | 5 | WARNING | , and the balancer is off.",
                "true | false | true | 5 | WARNING | , and the balancer is off."
            })
    void itSaysThatTheBalancerIsMovingDataOnlyWhileItIsOnAndHasJustDoneSo(
            boolean on, boolean onHere, boolean inside, int ago, Severity severity, String ending) {
        enabled = on;
        layout.balancingEnabled = onHere;
        insideWindow = inside;
        movedSecondsAgo = ago;
        Diagnosis finding = fire();
        assertThat(finding.summary()).isEqualTo("a holds 670 MiB more of shop.orders than the emptiest shard" + ending);
        assertThat(finding.severity()).isEqualTo(severity);
    }

    @Test
    void itShowsTheBytesOfEachShard() {
        orphans = 100;
        Diagnosis finding = fire();
        assertThat(finding.shard()).isEqualTo("a");
        assertThat(rig.evidence())
                .containsEntry("cause", "bytes")
                .containsEntry("excess_bytes", "670 MiB")
                .containsEntry("orphaned_bytes", "100 MiB");
        assertThat(finding.chart())
                .isEqualTo(new Chart.Bars(
                        "Bytes per shard", Unit.BYTES, Map.of("a", 1670.0 * MIB, "b", 1000.0 * MIB), 1335.0 * MIB));
        assertThat(rig.metric("imbalance_bytes", "shop", "orders")).hasValue(670.0 * MIB);
        assertThat(rig.metric("orphaned_bytes", "shop", "orders")).hasValue(100.0 * MIB);
    }

    @ParameterizedTest
    @CsvSource({"1660, 1000, 0", "1670, 1000, 1", "300, 0, 0", "301, 0, 1"})
    void theLeadMustPassHalfTheMeanAndThreeChunks(double onA, double onB, int findings) {
        mibWhenFaulty = onA;
        mibOnB = onB;
        faulty(40);
        assertThat(rig.findings()).hasSize(findings);
    }

    @Test
    void itStaysJustUnderTheThreshold() {
        mibWhenHealthy = 1600;
        fire();
        healthy(60);
        assertThat(rig.evidence()).containsEntry("excess_bytes", "600 MiB");
    }

    @Test
    void aNewShardCountsAsEmpty() {
        layout.shards = Facts.sharded("a", "b", "c").shards();
        healthy(40);
        assertThat(rig.evidence()).containsEntry("excess_bytes", "1.5 GiB");
    }

    @ParameterizedTest
    @CsvSource({"eu, us, 0", "eu, elsewhere, 0", "eu, eu, 1", "eu, eu elsewhere, 1", "eu, eu us, 0"})
    void onlyShardsThatServeTheSameZonesAreCompared(String zonesOfA, String zonesOfB, int findings) {
        layout.zones = List.of(Layout.zone("eu", 0, 100), Layout.zone("us", 100, 200));
        layout.shards = List.of(Layout.shard("a", zonesOfA.split(" ")), Layout.shard("b", zonesOfB.split(" ")));
        faulty(60);
        assertThat(rig.findings()).hasSize(findings);
    }

    @Test
    void theLeadInsideAZoneIgnoresAnEmptyShardOutsideIt() {
        layout.zones = List.of(Layout.zone("eu", 0, 200));
        layout.shards = List.of(Layout.shard("a", "eu"), Layout.shard("b", "eu"), Layout.shard("c"));
        assertThat(fire().summary())
                .startsWith("a holds 670 MiB more of shop.orders than the emptiest shard of the same zones");
    }

    @Test
    void aDrainingShardIsMeantToEmpty() {
        layout.shards = List.of(Layout.shard("a"), Layout.draining("b"));
        faulty(60);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @ParameterizedTest
    @CsvSource({"1000, 399, 0", "1000, 401, 1", "100, 299, 0", "100, 301, 1"})
    void orphansMustPassAFifthOfTheDataAndThreeChunks(double onEach, double orphaned, int findings) {
        mibWhenHealthy = onEach;
        mibOnB = onEach;
        orphans = orphaned;
        healthy(40);
        assertThat(rig.findings()).hasSize(findings);
    }

    @Test
    void orphansAreContextWhileTheRangeDeleterMayWaitOrDataStillMoves() {
        orphans = 600;
        healthy(4020);
        assertThat(rig.finding().summary())
                .isEqualTo("600 MiB of shop.orders is orphaned and waits for the range deleter.");
        assertThat(rig.finding().severity()).isEqualTo(Severity.INFO);
        movedSecondsAgo = 590;
        healthy(30);
        assertThat(rig.finding().severity()).isEqualTo(Severity.INFO);
        movedSecondsAgo = 600;
        orphans = 480;
        healthy(5);
        assertThat(rig.finding().severity()).isEqualTo(Severity.WARNING);
        orphans = 450;
        healthy(22);
        assertThat(rig.findings()).isEmpty();
    }

    @Test
    void aDroppedCollectionEndsItsFinding() {
        fire();
        rig.emit(new CollectionGone(Facts.ORDERS), Facts.catalog(), new ShardingMap(Map.of()));
        rig.run(16, () -> {});
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }
}
