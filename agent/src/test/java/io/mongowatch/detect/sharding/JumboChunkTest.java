package io.mongowatch.detect.sharding;

import static io.mongowatch.model.Unit.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.detect.Facts;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.Answer;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Key;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Severity;
import io.mongowatch.model.Unit;
import io.mongowatch.model.collection.CollectionStats;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JumboChunkTest extends DetectorTable {
    private static final Key HEAVY = Layout.key(7);

    private final Layout layout = new Layout();
    private final Map<Key, Double> mibByValue = new LinkedHashMap<>();
    private double mibWhenHealthy = 200;
    private double mibWhenFaulty = 400;
    private double otherMib = 300;
    private boolean sampleMisses;
    private boolean flaggedChunksEmpty;

    /** A value that shrinks is cured, so there is no pause to bridge. */
    JumboChunkTest() {
        super(JumboChunk::new, new Timing(25, 0, 24, 0, 40));
    }

    @Override
    protected void play(boolean faulty) {
        mibByValue.put(HEAVY, faulty ? mibWhenFaulty : mibWhenHealthy);
        if (rig.every(5)) {
            layout.emitTo(rig);
            rig.emit(Layout.stats(rig.millis(), totalMib(), 0, 0));
        }
    }

    private double totalMib() {
        return otherMib
                + mibByValue.values().stream().mapToDouble(Double::doubleValue).sum();
    }

    @Override
    protected Observation answer(Probe probe) {
        if (probe instanceof Probe.MeasureValue measure) {
            double mib = mibByValue.getOrDefault(measure.value(), 0.0);
            return new Answer.ValueSize(Facts.ORDERS, measure.value(), measure.value(), mib, mib * MIB);
        }
        if (probe instanceof Probe.PeekRange range) {
            return new Answer.RangeContent(range, flaggedChunksEmpty ? null : HEAVY);
        }
        Map<Key, Double> shares = new LinkedHashMap<>();
        mibByValue.forEach((value, mib) -> shares.put(value, mib / totalMib()));
        return new Answer.CommonValues(Facts.ORDERS, sampleMisses ? Map.of() : shares);
    }

    private void addValues(int count, double mib) {
        IntStream.range(0, count).forEach(i -> mibByValue.put(Layout.key(10 + i), mib));
    }

    @Test
    void itNamesTheValueAndItsChunk() {
        Diagnosis finding = fire();
        assertThat(finding.summary())
                .isEqualTo("One value of k holds 400 MiB in shop.orders, against a chunk size of 100 MiB; it can "
                        + "be neither split nor moved.");
        assertThat(finding.shard()).isEqualTo("a");
        assertThat(finding.chart())
                .isEqualTo(new Chart.Bars(
                        "Size against what can be moved", Unit.BYTES, Map.of("this value", 400.0 * MIB), 200.0 * MIB));
        assertThat(rig.evidence())
                .isEqualTo(Map.of(
                        "key",
                        HEAVY.json(),
                        "size_bytes",
                        "400 MiB",
                        "documents",
                        "400",
                        "flagged",
                        "no",
                        "min",
                        Layout.key(0).json(),
                        "max",
                        Layout.key(100).json(),
                        "blocks_drain",
                        "no"));
        assertThat(rig.metric("largest_key_value_bytes", "shop", "orders")).hasValue(400.0 * MIB);
    }

    @Test
    void aFlagLeadsToAValueThatTheSampleMissed() {
        sampleMisses = true;
        layout.flagged = List.of(layout.chunks.get(0));
        layout.shards = List.of(Layout.draining("a"), Layout.shard("b"));
        faulty(5);
        assertThat(rig.finding().summary()).endsWith(", and blocks the removal of a.");
        assertThat(rig.evidence()).containsEntry("flagged", "yes").containsEntry("blocks_drain", "yes");
        assertThat(rig.metric("jumbo_chunks", "shop", "orders")).hasValue(1);
    }

    @ParameterizedTest
    @CsvSource({"false, 200 MiB", "true, 0 B"})
    void aFlagWithoutAHeavyValueIsContext(boolean empty, String size) {
        flaggedChunksEmpty = empty;
        layout.flagged = List.of(layout.chunks.get(0));
        healthy(30);
        assertThat(List.of(rig.finding().severity(), rig.finding().culprit()))
                .containsExactly(Severity.INFO, "stale_flag");
        assertThat(rig.evidence()).containsEntry("size_bytes", size);
        assertThat(rig.asked(Probe.PeekRange.class)).hasSize(1);
        layout.flagged = List.of();
        healthy(22);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @ParameterizedTest
    @CsvSource({"20, 0", "21, 1"})
    void flagsAfterTheTwentiethAreUnknown(int flags, int unjudged) {
        flaggedChunksEmpty = true;
        layout.flagged = IntStream.range(0, flags)
                .mapToObj(i -> Layout.chunk(i, i + 1, "a"))
                .toList();
        healthy(2);
        assertThat(rig.asked(Probe.PeekRange.class))
                .as("the probes of one round")
                .hasSize(2);
        healthy(30);
        assertThat(rig.findings()).hasSize(20);
        assertThat(rig.status().unjudged().count()).isEqualTo(unjudged);
    }

    @Test
    void aFlagInASmallCollectionIsLookedIntoWithoutASample() {
        otherMib = 0;
        layout.flagged = List.of(layout.chunks.get(0));
        healthy(30);
        assertThat(rig.asked(Probe.SampleKeys.class)).isEmpty();
        assertThat(rig.finding().culprit()).isEqualTo("stale_flag");
        assertThat(rig.status().unjudged().count()).isZero();
    }

    @Test
    void aCollectionTooSmallToHoldOneIsNotProbed() {
        otherMib = 0;
        healthy(30);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
        assertThat(rig.asked(Probe.class)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"99, 0", "101, 1"})
    void onlyAValueThatSeemsToFillAChunkIsCounted(double mib, int counts) {
        mibWhenHealthy = mib;
        healthy(30);
        assertThat(rig.asked(Probe.MeasureValue.class)).hasSize(counts);
    }

    @Test
    void aLowerThresholdAlsoWidensTheSearch() {
        rig.set("times_chunk_size", 0.5);
        otherMib = 10;
        mibWhenHealthy = 60;
        healthy(5);
        assertThat(rig.evidence()).containsEntry("size_bytes", "60 MiB");
    }

    @ParameterizedTest
    @CsvSource({"100, 1800", "101, 40", "10000, 41", "10100, 15"})
    void theMoreItsSizeHasChangedTheSoonerItLooksAgain(double growth, int restSeconds) {
        otherMib = 99_800;
        healthy(1);
        otherMib += growth;
        healthy(restSeconds);
        assertThat(rig.asked(Probe.SampleKeys.class)).hasSize(1);
        healthy(2);
        assertThat(rig.asked(Probe.SampleKeys.class)).hasSize(2);
    }

    /** The sample is asked for in the first second, and the value that it suspects is counted in the third. */
    @ParameterizedTest
    @CsvSource({"1", "2"})
    void itIsUnknownUntilItsFirstSearchIsComplete(int seconds) {
        healthy(seconds);
        assertThat(rig.status().unjudged().subjects())
                .containsExactly(new CheckStatus.Unjudged.Entry(
                        "shop.orders",
                        CheckStatus.State.PARTIAL,
                        "its shard-key values have not all been measured yet"));
    }

    @Test
    void afterARestartAnOpenValueIsCountedEvenIfTheSampleMissesIt() {
        fire();
        sampleMisses = true;
        rig.restart();
        faulty(90);
        assertThat(rig.findings()).hasSize(1);
    }

    @Test
    void aRefinedKeyEndsTheFinding() {
        fire();
        sampleMisses = true;
        layout.keyFields = List.of("k", "_id");
        faulty(25);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @Test
    void aHeavyValueIsFoundAmongMoreSuspectsThanAreKept() {
        addValues(45, 150);
        faulty(30);
        assertThat(rig.evidence()).containsEntry("key", HEAVY.json());
    }

    @Test
    void aLightSuspectMakesRoomForANewOne() {
        addValues(45, 150);
        mibWhenHealthy = 1;
        mibWhenFaulty = 2000;
        healthy(30);
        faulty(30);
        assertThat(rig.evidence()).containsEntry("key", HEAVY.json());
    }

    @Test
    void moreHeavyValuesThanAreKeptResolveNone() {
        addValues(45, 300);
        faulty(30);
        List<String> ids = rig.findings().stream().map(Diagnosis::id).toList();
        otherMib += 5000;
        faulty(60);
        assertThat(rig.findings()).hasSize(40).extracting(Diagnosis::id).containsAll(ids);
        assertThat(rig.status().unjudged().count()).isOne();
    }

    @Test
    void aTimeSeriesIsUnknown() {
        CollectionStats.Part buckets = new CollectionStats.Part(
                "a:1", 500.0 * MIB, 1, 0, Facts.NO_WORK, Optional.of(new CollectionStats.Buckets(1, 1)));
        rig.run(25, () -> {
            layout.emitTo(rig);
            rig.emit(new CollectionStats(rig.millis(), Facts.ORDERS, false, Map.of("a", buckets)));
        });
        assertThat(rig.status().reason()).isEqualTo("shop.orders: a time series cannot be queried by its shard key");
    }
}
