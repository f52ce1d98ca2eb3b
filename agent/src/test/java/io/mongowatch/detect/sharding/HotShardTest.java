package io.mongowatch.detect.sharding;

import static io.mongowatch.model.Unit.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.detect.Facts;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Severity;
import io.mongowatch.model.Unit;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.collection.Work;
import io.mongowatch.model.load.ReadKey;
import io.mongowatch.model.load.Timing;
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HotShardTest extends DetectorTable {
    private static final List<Key> KEYS =
            IntStream.range(0, 1000).mapToObj(Layout::key).toList();

    private final Layout layout = new Layout();
    private final Map<String, Work> counters = new HashMap<>();

    /** Operations a second, in the order of the shards. */
    private List<Integer> writesWhenHealthy = List.of(66, 34);

    private List<Integer> writesWhenFaulty = List.of(76, 24);
    private List<Integer> reads = List.of(0, 0);

    private IntFunction<Key> keyAt = second -> KEYS.get(7);
    private Write.Op op = Write.Op.UPDATE;
    private int lateSecondsOfB;
    private boolean streamOfBOpen = true;
    private boolean merged;
    private int pollSeconds = 5;
    private @Nullable CollectionStats lastStats;

    HotShardTest() {
        super(HotShard::new, new Timing(40, 25, 32, 15, 46));
    }

    @Override
    protected void play(boolean faulty) {
        if (rig.every(5)) {
            layout.emitTo(rig);
        }
        List<Integer> writes = faulty ? writesWhenFaulty : writesWhenHealthy;
        for (int i = 0; i < writes.size(); i++) {
            String shard = layout.shards.get(i).name();
            Work before = counters.getOrDefault(shard, Facts.NO_WORK);
            counters.put(
                    shard,
                    new Work(
                            before.reads() + (i < reads.size() ? reads.get(i) : 0),
                            before.writes() + writes.get(i),
                            0,
                            0,
                            Optional.empty()));
            if (streamOfBOpen || !shard.equals("b")) {
                stream(shard, writes.get(i));
            }
        }
        if (rig.every(pollSeconds)) {
            poll();
        }
    }

    private void stream(String shard, int writes) {
        int late = shard.equals("b") ? lateSecondsOfB : 0;
        long atMillis = rig.millis() - 1000L * late;
        // Three events, since every third key is sampled.
        List<Write> events = IntStream.range(0, 3)
                .map(i -> (writes + i) / 3)
                .filter(weight -> weight > 0)
                .mapToObj(weight -> new Write(
                        atMillis,
                        Facts.ORDERS,
                        op,
                        shard.equals("a") ? keyAt.apply(rig.second()) : KEYS.get(999),
                        weight,
                        10,
                        List.of(),
                        "",
                        0))
                .toList();
        rig.emit(new WriteBatch(merged ? "merged" : shard, merged ? "" : shard, events, atMillis, late, 1));
    }

    private void poll() {
        Map<String, CollectionStats.Part> parts = new HashMap<>();
        counters.forEach((shard, work) -> parts.put(shard, Facts.part(MIB, 1000, work)));
        CollectionStats stats = new CollectionStats(rig.millis(), Facts.ORDERS, false, parts);
        rig.emit(stats, CollectionWork.between(lastStats, stats).orElseThrow());
        lastStats = stats;
    }

    private void load(String writes) {
        writesWhenFaulty = Stream.of(writes.split(" ")).map(Integer::valueOf).toList();
        layout.shards = IntStream.range(0, writesWhenFaulty.size())
                .mapToObj(i -> Layout.shard(Character.toString('a' + i)))
                .toList();
    }

    @ParameterizedTest
    @CsvSource({
        "74 26, FINE",
        "75 25, FIRING",
        "49 0, FINE",
        "50 0, FIRING",
        "62 13 13 12, FINE",
        "63 13 12 12, FIRING",
        "37 9 9 9 9 9 9 9, FINE",
        "38 9 9 9 9 9 9 8, FIRING",
        "100, FINE"
    })
    void aShardIsHotFromThreeFairSharesOrHalfWayToAll(String writes, CheckStatus.State state) {
        load(writes);
        faulty(40);
        assertThat(rig.state()).isEqualTo(state);
    }

    @ParameterizedTest
    @CsvSource({"68 32, FIRING", "67 33, FINE", "25 0, FIRING", "24 0, FINE"})
    void itClearsAtHalfTheRateOrATenthUnderTheShare(String writes, CheckStatus.State state) {
        fire();
        load(writes);
        faulty(50);
        assertThat(rig.state()).isEqualTo(state);
    }

    /** The coarsest sampling: eight batches a second on each shard, of which one in seven is kept whole. */
    @Test
    void anEvenLoadThatIsSampledInWholeBatchesIsNotHot() {
        Random random = new Random(1);
        rig.run(3600, () -> {
            writesWhenFaulty = Stream.generate(() -> 7
                            * 500
                            * (int) random.ints(8, 0, 7)
                                    .filter(tick -> tick == 0)
                                    .count())
                    .limit(2)
                    .toList();
            play(true);
        });
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
        assertThat(rig.ended()).isEmpty();
    }

    @Test
    void itNamesTheShardAndTheHotKey() {
        Diagnosis finding = fire();
        assertThat(finding.summary())
                .isEqualTo("a takes 76% of writes on shop.orders, where 50% is fair; one value of k dominates.");
        assertThat(List.of(finding.severity(), finding.shard(), finding.culprit()))
                .containsExactly(Severity.WARNING, "a", "hot_key on k");
        assertThat(rig.evidence())
                .containsAllEntriesOf(Map.of(
                        "share",
                        "76%",
                        "writes_per_second",
                        "100/s",
                        "estimated",
                        "yes",
                        "cause",
                        "hot_key",
                        "shard_key",
                        "k",
                        "key",
                        KEYS.get(7).json()));
        assertThat(finding.chart())
                .isEqualTo(new Chart.Bars("Share of writes", Unit.RATIO, Map.of("a", 0.76, "b", 0.24), 0.5));
        assertThat(rig.metric("top_shard_share", "shop", "orders", "write")).hasValue(0.76);
        assertThat(rig.metric("top_shard_share", "shop", "orders", "read")).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "INSERT, 'the key k only moves one way, so every insert lands in the same chunk.'",
        "UPDATE, the writes fall in one range of k."
    })
    void thePatternIsSoughtInTheHotShardsKeys(Write.Op kind, String explanation) {
        op = kind;
        keyAt = KEYS::get;
        assertThat(fire().summary()).endsWith(explanation);
    }

    @Test
    void oldKeysLeaveTheSample() {
        keyAt = KEYS::get;
        faulty(200);
        assertThat(rig.evidence())
                .containsEntry("min", KEYS.get(81).json())
                .containsEntry("max", KEYS.get(200).json());
    }

    @Test
    void longKeysAreSampledWithinALimitInBytes() {
        Key longKey = Facts.key("{k: '" + "x".repeat(2000) + "'}");
        keyAt = second -> longKey;
        fire();
        assertThat(rig.evidence()).containsEntry("cause", "hot_range").doesNotContainKey("key");
    }

    @Test
    void unsampledWritesAreNoEstimate() {
        rig.set("min_rate", 3);
        load("3 0");
        faulty(35);
        assertThat(rig.evidence()).containsEntry("estimated", "no");
    }

    @Test
    void oneLargeBatchIsNotHot() {
        healthy(40);
        load("100000 0");
        faulty(1);
        healthy(60);
        assertThat(rig.findings()).isEmpty();
        assertThat(rig.snapshot().resolved()).isEmpty();
    }

    @Test
    void hotReadsAreFoundFromTheCounters() {
        load("0 0");
        reads = List.of(10, 90);
        faulty(40);
        assertThat(rig.finding().summary())
                .isEqualTo("b takes 90% of reads on shop.orders, where 50% is fair; the data in demand lives there.");
        assertThat(rig.evidence()).containsEntry("reads_per_second", "100/s");
        assertThat(rig.metric("top_shard_share", "shop", "orders", "read")).hasValue(0.9);
        reads = List.of(0, 0);
        faulty(50);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @Test
    void hotReadsDoNotLowerTheThresholdForWrites() {
        load("70 30");
        reads = List.of(10, 90);
        faulty(60);
        assertThat(rig.finding().shard()).isEqualTo("b");
    }

    @Test
    void hotReadsOutlastALongWaitForTheNextPoll() {
        load("0 0");
        reads = List.of(10, 90);
        pollSeconds = 120;
        faulty(240);
        assertThat(rig.findings()).hasSize(1);
    }

    @Test
    void aCollectionThatHasGoneQuietIsForgotten() {
        reads = List.of(10, 90);
        fire();
        load("0 0");
        reads = List.of(0, 0);
        faulty(340);

        // Too few to be followed from nothing, but enough for the metric of a collection that is remembered.
        reads = List.of(3, 3);
        faulty(40);
        assertThat(rig.metric("top_shard_share", "shop", "orders", "read")).isEmpty();
    }

    @Test
    void itIsUnknownUntilReadsHaveBeenCountedForTheWindow() {
        pollSeconds = 60;
        healthy(60);
        assertThat(rig.status().reason())
                .isEqualTo("shop.orders: its reads have not been counted for half a minute yet");
        healthy(1);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @Test
    void readsAreCountedAfreshAfterAGap() {
        pollSeconds = 20;
        healthy(60);
        rig.emit(new Gap("a", Gap.Reason.TOO_FAR_BEHIND));
        healthy(20);
        assertThat(rig.status().unjudged().subjects())
                .extracting(CheckStatus.Unjudged.Entry::state)
                .containsExactly(CheckStatus.State.WARMING);
        healthy(16);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @Test
    void writesOfAMergedStreamArePlacedByTheCounters() {
        merged = true;
        load("10 90");
        faulty(60);
        assertThat(rig.finding().shard()).isEqualTo("b");
        assertThat(rig.evidence()).containsEntry("share", "90%").containsEntry("writes_per_second", "100/s");
    }

    @ParameterizedTest
    @CsvSource({"10, FINE", "30, FINE", "35, BLIND"})
    void anEvenlyLoadedShardWhoseWritesAreLateMakesNoOtherHot(int late, CheckStatus.State state) {
        load("100 100");
        lateSecondsOfB = late;
        faulty(120);
        assertThat(rig.state()).isEqualTo(state);
        while (lateSecondsOfB > 0) {
            lateSecondsOfB--;
            stream("b", 100);
        }
        faulty(10);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
        assertThat(rig.snapshot().resolved()).isEmpty();
    }

    @Test
    void aLateShardIsNotHotBecauseTheOthersWritesWereSkipped() {
        load("100 100");
        lateSecondsOfB = 30;
        faulty(70);
        rig.emit(new Gap("a", Gap.Reason.TOO_FAR_BEHIND));
        faulty(70);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
        assertThat(rig.snapshot().resolved()).isEmpty();
    }

    @Test
    void aShardWhoseStreamHasNeverDeliveredMakesNoOtherHot() {
        load("100 100");
        streamOfBOpen = false;
        faulty(29);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.WARMING);
        faulty(31);
        assertThat(rig.findings()).isEmpty();
        assertThat(rig.state()).isEqualTo(CheckStatus.State.BLIND);
    }

    @Test
    void aFindingOutlastsAShardsLateWrites() {
        fire();
        streamOfBOpen = false;
        faulty(120);
        assertThat(rig.findings()).hasSize(1);
        assertThat(rig.status().isBlind()).isTrue();
    }

    @Test
    void aFindingOutlastsSkippedWrites() {
        fire();
        rig.emit(new Gap("a", Gap.Reason.TOO_FAR_BEHIND));
        faulty(60);
        assertThat(rig.findings()).hasSize(1);
        assertThat(rig.snapshot().resolved()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"eu, us, 70 30 0, INFO", "eu, eu, 70 30 0, INFO", "eu, eu, 75 25 0, WARNING", "us, eu, 70 30 0, WARNING"
    })
    void skewThatZonesPinInPlaceIsContext(String zoneOfA, String zoneOfB, String writes, Severity severity) {
        load(writes);
        layout.shards = List.of(Layout.shard("a", zoneOfA), Layout.shard("b", zoneOfB), Layout.shard("c"));
        layout.zones = List.of(Layout.zone("eu", 0, 100));
        faulty(35);
        assertThat(rig.finding().severity()).isEqualTo(severity);
        assertThat(rig.finding().summary().endsWith("zones keep that data there."))
                .isEqualTo(severity == Severity.INFO);
    }

    private void flush(int interval, int seconds, String writes) {
        writesWhenHealthy = List.of(0, 0);
        load(writes);
        rig.run(seconds, () -> play(rig.every(interval)));
    }

    @ParameterizedTest
    @CsvSource({
        "30, 2700 300, FIRING",
        "120, 10800 1200, FIRING",
        "30, 1500 1500, FINE",
        "30, 1300 100, FINE",
        "200, 30000 0, FINE"
    })
    void burstsAreJudgedWithTheirPauses(int interval, String writes, CheckStatus.State state) {
        flush(interval, 900, writes);
        assertThat(rig.state()).isEqualTo(state);
        assertThat(rig.ended()).isEmpty();
    }

    @Test
    void burstsAreOneEpisodeAcrossARestartThatEndsWhenTheyStop() {
        flush(30, 100, "2700 300");
        assertThat(rig.evidence())
                .containsEntry("share", "90%")
                .containsEntry("writes_per_second", "100/s")
                .containsEntry("burst_interval_seconds", "30 s");
        rig.restart();
        flush(30, 600, "2700 300");
        assertThat(rig.snapshot().findings())
                .singleElement()
                .matches(finding -> finding.alerting().on());
        healthy(70);
        assertThat(rig.ended()).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({"120 120 120, true", "360 0 0, false", "330 20 10, false", "50 50 50, false"})
    void unshardedCollectionsAreHotOnlyIfMovingSomeWouldHelp(String rates, boolean hot) {
        writesWhenHealthy = List.of(15, 15);
        rig.run(80, () -> {
            play(false);
            List<Write> writes = new ArrayList<>();
            for (String rate : rates.split(" ")) {
                Namespace namespace = new Namespace("forum", "c" + writes.size());
                writes.add(Facts.update(rig.millis(), namespace, KEYS.get(1), "n", 10, Integer.parseInt(rate)));
            }
            rig.emit(Facts.batch(rig.millis(), "a", writes));
        });
        assertThat(rig.findings())
                .hasSize(hot ? 1 : 0)
                .allSatisfy(found -> assertThat(found.summary())
                        .isEqualTo(
                                "a takes 92% of the cluster's writes for 3 unsharded collections: forum.c0, forum.c1,"
                                        + " forum.c2."));
        healthy(60);
        assertThat(rig.findings()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"1, true", "4, false"})
    void hotReadsNameTheValueThatMostAskFor(int values, boolean named) {
        writesWhenHealthy = List.of(0, 0);
        reads = List.of(200, 5);
        rig.run(60, () -> {
            play(false);
            rig.emit(new ReadKey(Facts.ORDERS, "a", KEYS.get(rig.second() % values)));
        });
        assertThat(rig.finding().has(EvidenceKeys.KEY_VALUE)).isEqualTo(named);
    }
}
