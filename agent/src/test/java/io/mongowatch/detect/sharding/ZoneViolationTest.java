package io.mongowatch.detect.sharding;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.detect.Facts;
import io.mongowatch.detect.Rig;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.Answer;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.sharding.BalancerStatus;
import io.mongowatch.model.sharding.ShardedCollection;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ZoneViolationTest extends DetectorTable {
    private final Layout layout = new Layout();
    private boolean occupied;
    private boolean enabled = true;
    private double roundSeconds;
    private int movedSecondsAgo = 3600;

    ZoneViolationTest() {
        super(ZoneViolation::new, new Timing(40, 30, 66, 10, 50));
        layout.shards = List.of(Layout.shard("a", "eu"), Layout.shard("b", "us"));
        layout.zones = List.of(Layout.zone("eu", 0, 50), Layout.zone("us", 100, 200));
    }

    /** The fault is a document in the gap between the zones, since only that one rests on a probe. */
    @Override
    protected void play(boolean faulty) {
        occupied = faulty;
        if (rig.every(5)) {
            layout.emitTo(rig);
            rig.emit(new BalancerStatus(
                    rig.millis(),
                    enabled,
                    true,
                    roundSeconds,
                    List.of(Layout.moved(rig.millis() - 1000L * movedSecondsAgo, 0, "a", "b"))));
        }
    }

    @Override
    protected Observation answer(Probe probe) {
        Probe.PeekRange range = (Probe.PeekRange) probe;
        return new Answer.RangeContent(range, occupied ? range.min() : null);
    }

    private void misplaceTwoChunks() {
        layout.chunks = List.of(
                Layout.chunk(0, 100, "a"),
                Layout.chunk(100, 120, "b"),
                Layout.chunk(120, 150, "a"),
                Layout.chunk(150, 200, "a"),
                Layout.chunk(200, 300, "a"));
    }

    @Test
    void anOccupiedGapIsNamedForTheZoneBeforeIt() {
        assertThat(fire().summary())
                .isEqualTo("Documents of shop.orders lie in a gap after the zone eu, so they may go to any shard.");
        assertThat(rig.evidence())
                .containsEntry("cause", "gap")
                .containsEntry("zone", "eu")
                .containsEntry("min", Layout.key(50).json())
                .containsEntry("max", Layout.key(100).json());
    }

    @Test
    void aGapIsProbedEveryHalfMinute() {
        healthy(100);
        assertThat(rig.asked(Probe.PeekRange.class))
                .hasSize(4)
                .containsOnly(new Probe.PeekRange(Facts.ORDERS, Layout.key(50), Layout.key(100)));
    }

    @Test
    void aDocumentThatOneProbeSawPassingThroughAGapIsNoFinding() {
        faulty(3);
        healthy(60);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
        assertThat(rig.snapshot().resolved()).isEmpty();
    }

    @Test
    void aShortGraceDoesNotWaitForTheUsualProbe() {
        rig.set("grace", 5);
        faulty(10);
        assertThat(rig.findings()).hasSize(1);
    }

    @Test
    void withoutTheFindGrantAGapIsBlindUntilItIsGiven() {
        rig.lose(Probe.PeekRange.class, Rig.Loss.REFUSED);
        for (int i = 0; i < 30; i++) {
            faulty(10);
            assertThat(rig.status().unjudged().subjects())
                    .containsExactly(new CheckStatus.Unjudged.Entry(
                            "shop.orders", CheckStatus.State.BLIND, "its probe failed: no"));
        }
        rig.regain(Probe.PeekRange.class);
        faulty(120);
        assertThat(rig.evidence()).containsEntry("cause", "gap");
    }

    @Test
    void anOldAnswerDoesNotVouchForAGap() {
        healthy(40);
        rig.lose(Probe.PeekRange.class, Rig.Loss.SILENT);
        faulty(45);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.PARTIAL);
    }

    @Test
    void misplacedChunksAreCountedInOneFinding() {
        misplaceTwoChunks();
        healthy(30);
        assertThat(rig.findings()).isEmpty();
        healthy(1);
        assertThat(rig.finding().summary())
                .isEqualTo("a holds data of shop.orders that belongs in the zone us, and nothing is moving it.");
        assertThat(rig.evidence())
                .containsEntry("chunks", "2")
                .containsEntry("min", Layout.key(120).json());
        assertThat(rig.metric("misplaced_chunks", "shop", "orders")).hasValue(2);
    }

    @ParameterizedTest
    @CsvSource({
        "true, true, 0, 19, 0",
        "true, true, 0, 20, 1",
        "true, true, 5, 20, 0",
        "false, true, 5, 20, 1",
        "true, false, 5, 20, 1"
    })
    void aMigrationUnderWayExcusesAMisplacedChunk(boolean on, boolean onHere, double round, int ago, int findings) {
        misplaceTwoChunks();
        enabled = on;
        layout.balancingEnabled = onHere;
        roundSeconds = round;
        movedSecondsAgo = ago;
        healthy(40);
        assertThat(rig.findings()).hasSize(findings);
    }

    @Test
    void aZoneWhoseOnlyShardDrainsHasNone() {
        healthy(10);
        layout.shards = List.of(Layout.shard("a", "eu"), Layout.draining("b", "us"));
        healthy(35);
        assertThat(rig.finding().summary()).isEqualTo("The zone us of shop.orders has no shard to hold it.");
    }

    @Test
    void aMovedChunkResolvesWhileAGapCannotBeProbed() {
        List<ShardedCollection.Chunk> inPlace = layout.chunks;
        Diagnosis gap = fire();
        misplaceTwoChunks();
        faulty(40);
        assertThat(rig.findings()).hasSize(2);
        rig.lose(Probe.PeekRange.class, Rig.Loss.REFUSED);
        layout.chunks = inPlace;
        faulty(120);
        assertThat(rig.finding().id()).isEqualTo(gap.id());
    }

    @Test
    void aChunkMapPastTheLimitResolvesNothing() {
        misplaceTwoChunks();
        healthy(40);
        layout.chunks = List.of();
        layout.whole = false;
        healthy(60);
        assertThat(rig.findings()).hasSize(1);
        assertThat(rig.status().unjudged().count()).isOne();
    }

    @Test
    void zonesThatTouchLeaveNothingToProbe() {
        layout.zones = List.of(Layout.zone("eu", 0, 100), Layout.zone("us", 100, 200));
        faulty(70);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
        assertThat(rig.asked(Probe.PeekRange.class)).isEmpty();
    }

    @Test
    void removingTheZonesEndsAFinding() {
        fire();
        layout.zones = List.of();
        faulty(22);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    private void leaveGaps(int gaps) {
        layout.zones = IntStream.rangeClosed(0, gaps)
                .mapToObj(i -> Layout.zone("eu", 2 * i, 2 * i + 1))
                .toList();
    }

    @ParameterizedTest
    @CsvSource({"10, FINE", "11, PARTIAL"})
    void gapsAfterTheTenthAreUnknown(int gaps, CheckStatus.State state) {
        leaveGaps(gaps);
        healthy(40);
        assertThat(rig.state()).isEqualTo(state);
    }

    @Test
    void aGapThatIsPushedPastTheTenthKeepsItsFinding() {
        Diagnosis gap = fire();
        leaveGaps(11);
        healthy(60);
        assertThat(rig.finding().id()).isEqualTo(gap.id());
    }

    @Test
    void aGapInATimeSeriesIsUnknown() {
        rig.run(40, () -> {
            play(true);
            rig.emit(new Catalog(Map.of(Facts.ORDERS, Catalog.Type.TIMESERIES)));
        });
        assertThat(rig.status().reason()).isEqualTo("shop.orders: a time series cannot be queried by its shard key");
    }
}
