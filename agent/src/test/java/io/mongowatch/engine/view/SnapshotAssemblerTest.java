package io.mongowatch.engine.view;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Facts;
import io.mongowatch.engine.Engine;
import io.mongowatch.engine.ScriptedEngine;
import io.mongowatch.model.Coverage;
import io.mongowatch.model.Key;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Point;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.model.member.CounterReset;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.member.ReplicaStatus;
import io.mongowatch.model.sharding.BalancerStatus;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.model.sharding.ShardingMap;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SnapshotAssemblerTest {
    private static final OptionalDouble NONE = OptionalDouble.empty();
    private static final Key KEY = Facts.key("{_id: 1}");

    private final ScriptedEngine agent = new ScriptedEngine(
            ScriptedEngine.spec("k", DetectorSpec.Scope.DOCUMENT).build());

    @BeforeEach
    void connect() {
        agent.emit(Facts.sharded("a", "b"));
    }

    private Write write(Namespace namespace, Write.Op op, int weight) {
        return new Write(agent.millis() - 1000, namespace, op, KEY, weight, 0, List.of(), "", 0);
    }

    private void written(String shard, Write... writes) {
        agent.emit(Facts.batch(agent.millis(), shard, List.of(writes)));
    }

    private void insertIntoEach(int collections) {
        written(
                "a",
                IntStream.range(0, collections)
                        .mapToObj(i -> write(ScriptedEngine.collection(i), Write.Op.INSERT, i == 7 ? 3 : 1))
                        .toArray(Write[]::new));
    }

    private void status(String shard, String host, boolean primary, double work) {
        agent.emit(new MemberStatus(
                agent.millis(),
                new MemberId(shard, host),
                primary,
                new MemberStatus.Load(OptionalDouble.of(work), OptionalDouble.of(work + agent.millis() / 100.0), NONE),
                OptionalDouble.of(64),
                Optional.of(new MemberStatus.Oplog(3600, NONE, MemberStatus.Fill.WRAPPED)),
                new MemberStatus.Memory(NONE, NONE, NONE, NONE),
                new MemberStatus.Files(NONE, NONE, NONE, NONE)));
    }

    private void sizesAndChunks() {
        agent.emit(
                new CollectionStats(
                        0,
                        Facts.ORDERS,
                        false,
                        Map.of("a", Facts.part(200, 1, Facts.NO_WORK), "b", Facts.part(100, 1, Facts.NO_WORK))),
                new CollectionStats(
                        0, ScriptedEngine.collection(1), false, Map.of("a", Facts.part(100, 1, Facts.NO_WORK))),
                new ShardingMap(Map.of(
                        Facts.ORDERS,
                        new ShardedCollection(
                                Facts.ORDERS,
                                List.of(),
                                "",
                                1,
                                true,
                                List.of(),
                                Map.of("a", 4),
                                List.of(),
                                List.of(),
                                true))),
                new BalancerStatus(0, true, true, 12, List.of()));
    }

    @Test
    void theAgentReportsOnItself() {
        agent.emit(new Coverage("sweep", 1, 4));
        Snapshot snapshot = agent.after(3);
        assertThat(List.of(snapshot.cluster(), snapshot.up(), snapshot.monotonicMillis(), snapshot.coverage()))
                .containsExactly("prod", true, agent.millis(), List.of(new Coverage("sweep", 1, 4)));
        assertThat(Stream.of("up", "cluster_role", "watching_seconds", "queries_total", "snapshot_timestamp_seconds")
                        .map(name -> agent.series(name).get("")))
                .containsExactly(1.0, 1.0, 3.0, 7.0, 1_800_000_003.0);
        assertThat(agent.series("coverage_ratio")).isEqualTo(Map.of("sweep", 0.25));
        assertThat(Engine.metrics()).containsAll(snapshot.metrics().keySet());
    }

    @Test
    void eachShardHasItsFigures() {
        sizesAndChunks();
        written(
                "a",
                write(Facts.ORDERS, Write.Op.UPDATE, 60),
                write(ScriptedEngine.collection(2), Write.Op.DELETE, 30));
        written("b", write(Facts.ORDERS, Write.Op.REPLACE, 30));
        status("a", "a:1", true, 0);
        agent.emit(new ReplicaStatus(
                agent.millis(),
                new ShardId("a"),
                true,
                true,
                NONE,
                List.of(new ReplicaStatus.Member("a:2", true, OptionalDouble.of(4)))));
        Snapshot snapshot = agent.after(1);
        assertThat(snapshot.shards())
                .containsExactly(
                        new Snapshot.ShardRow(
                                "a",
                                OptionalDouble.of(0.75),
                                OptionalDouble.of(90),
                                OptionalDouble.of(300),
                                OptionalDouble.of(4),
                                OptionalDouble.of(64),
                                OptionalDouble.of(3600),
                                ""),
                        new Snapshot.ShardRow(
                                "b",
                                OptionalDouble.of(0.25),
                                OptionalDouble.of(30),
                                OptionalDouble.of(100),
                                NONE,
                                NONE,
                                NONE,
                                ""));
        assertThat(snapshot.busiest())
                .containsExactly(
                        new Snapshot.CollectionRow(Facts.ORDERS, 90, OptionalDouble.of(300)),
                        new Snapshot.CollectionRow(ScriptedEngine.collection(2), 30, NONE));
        Map.of(
                        "shard_bytes",
                        Map.of("a", 300.0, "b", 100.0),
                        "shard_chunks",
                        Map.of("a", 4.0, "b", 0.0),
                        "shard_write_share",
                        Map.of("a", 0.75, "b", 0.25),
                        "collection_bytes",
                        Map.of("shop orders a", 200.0, "shop orders b", 100.0, "tenants c1 a", 100.0),
                        "collection_chunks",
                        Map.of("shop orders a", 4.0),
                        "shard_variation_ratio",
                        Map.of("bytes", 0.5),
                        "balancer_enabled",
                        Map.of("", 1.0),
                        "balancer_round_seconds",
                        Map.of("", 12.0))
                .forEach((name, series) ->
                        assertThat(agent.series(name)).as(name).isEqualTo(series));
        assertThat(agent.series("writes_total"))
                .containsEntry("shop orders a update", 60.0)
                .containsEntry("shop orders b replace", 30.0)
                .containsEntry("tenants c2 a delete", 30.0)
                .containsEntry("shop orders a insert", 0.0);
        assertThat(agent.after(30).shards().get(0))
                .extracting(Snapshot.ShardRow::lagSeconds, Snapshot.ShardRow::historyStoreBytes)
                .containsOnly(NONE);
    }

    @Test
    void noFigureIsExportedWhileTheDatabaseIsAway() {
        sizesAndChunks();
        written("a", write(Facts.ORDERS, Write.Op.UPDATE, 60));
        agent.scripts.put("k", assessment -> assessment.metrics().put(Metric.of("own", ""), 1));
        agent.after(1);
        assertThat(agent.series("own")).hasSize(1);
        agent.blind("topology", "");
        Snapshot snapshot = agent.after(1);
        assertThat(snapshot.up()).isFalse();
        assertThat(snapshot.busiest()).isEmpty();
        assertThat(List.of(
                        "own",
                        "shard_bytes",
                        "shard_chunks",
                        "shard_write_share",
                        "balancer_enabled",
                        "writes_total",
                        "shard_variation_ratio"))
                .allMatch(name -> agent.series(name).isEmpty());
    }

    @Test
    void variationIsBetweenThePrimariesAndOutlastsASecondarysRestart() {
        status("a", "a:1", true, 0);
        status("b", "b:1", true, 0);
        agent.after(10);
        status("a", "a:1", true, 300);
        status("b", "b:1", true, 100);
        status("b", "b:2", false, 9000);
        agent.emit(new CounterReset(new MemberId("b", "b:2"), true));
        agent.after(1);
        assertThat(agent.series("shard_variation_ratio"))
                .containsEntry("operations", 0.5)
                .containsEntry("cpu", 1.0 / 3);
        agent.emit(new CounterReset(new MemberId("b", "b:1"), true));
        agent.after(1);
        assertThat(agent.series("shard_variation_ratio")).isEmpty();
    }

    @Test
    void aNewPrimarysCountersDoNotContinueTheOldOnes() {
        status("a", "a:1", true, 0);
        status("b", "b:1", true, 0);
        agent.after(10);
        status("a", "a:1", true, 300);
        status("b", "b:2", true, 9000);
        agent.after(1);
        assertThat(agent.series("shard_variation_ratio")).isEmpty();
    }

    @Test
    void aShardWhoseStreamIsFarBehindIsNotShownAsIdle() {
        written("b", write(Facts.ORDERS, Write.Op.INSERT, 100));
        agent.after(35);
        written("a", write(Facts.ORDERS, Write.Op.INSERT, 100));
        assertThat(agent.after(1).shards())
                .extracting(Snapshot.ShardRow::writeShare)
                .containsOnly(NONE);
    }

    @ParameterizedTest
    @CsvSource({"5, 2", "6, 6"})
    void aStreamsLagIsItsSilenceOnceThatIsLonger(int silentSeconds, double lag) {
        agent.emit(new WriteBatch("a", "a", List.of(), agent.millis(), 2, 0.5));
        assertThat(agent.after(silentSeconds).streams()).containsExactly(new Snapshot.StreamRow("a", lag, 0.5, true));
        assertThat(agent.series("stream_lag_seconds")).isEqualTo(Map.of("a", lag));
    }

    @Test
    void aShardIsSampledIfAnyOfItsStreamsIs() {
        agent.emit(
                new WriteBatch("a/logs", "a", List.of(), agent.millis(), 0, 0.25),
                new WriteBatch("a/shop", "a", List.of(), agent.millis(), 0, 1));
        agent.after(1);
        assertThat(agent.series("stream_sample_ratio")).isEqualTo(Map.of("a", 0.25));
    }

    @Test
    void aShardThatIsNotReadHasNoCountOfWrites() {
        written("a", write(Facts.ORDERS, Write.Op.INSERT, 1));
        written("b", write(Facts.ORDERS, Write.Op.INSERT, 1));
        agent.blind("stream", "b");
        assertThat(agent.after(1).streams())
                .extracting(Snapshot.StreamRow::healthy)
                .containsExactly(true, false);
        assertThat(agent.series("writes_total").keySet())
                .hasSize(4)
                .allMatch(labels -> labels.startsWith("shop orders a"));
    }

    @Test
    void thousandsOfCollectionsShareCappedSeriesAndLoseNoWrite() {
        insertIntoEach(3000);
        assertThat(agent.after(1).busiest()).hasSize(10);
        assertThat(agent.series("writes_total"))
                .hasSize(404)
                .containsEntry(" (other) a insert", 2900.0)
                .containsEntry("tenants c7 a insert", 3.0);
    }

    @ParameterizedTest
    @CsvSource({"1, 6, false", "1, 7, true", "10, 20, false", "10, 21, true"})
    void onlyAMuchBusierCollectionTakesTheQuietestOnesSeries(int each, int newcomer, boolean named) {
        written(
                "a",
                IntStream.range(0, 100)
                        .mapToObj(i -> write(ScriptedEngine.collection(i), Write.Op.INSERT, i == 7 ? each : 50))
                        .toArray(Write[]::new));
        written("a", write(Facts.ORDERS, Write.Op.INSERT, newcomer));
        agent.after(1);
        written("a", Facts.update(agent.millis(), Facts.ORDERS, KEY, "n", 1, 1));
        agent.after(1);
        assertThat(agent.series("writes_total").containsKey("shop orders a insert"))
                .isEqualTo(named);
        assertThat(agent.series("writes_total").containsKey("tenants c7 a insert"))
                .isEqualTo(!named);
    }

    @Test
    void withMoreShardsFewerCollectionsKeepTheirSeries() {
        insertIntoEach(100);
        agent.emit(Facts.sharded(IntStream.range(0, 40).mapToObj(i -> "s" + i).toArray(String[]::new)));
        agent.after(1);
        assertThat(agent.series("writes_total")).hasSize(40).containsKey("tenants c7 a insert");
    }

    @Test
    void countsOfWritesStartAgainWithANewTurnAsWatcher() {
        written("a", write(Facts.ORDERS, Write.Op.INSERT, 5));
        agent.engine().assume(ScriptedEngine.WATCHER);
        written("a");
        Snapshot snapshot = agent.after(1);
        assertThat(snapshot.busiest()).isEmpty();
        assertThat(snapshot.shards()).extracting(Snapshot.ShardRow::writeShare).containsOnly(NONE);
        assertThat(agent.series("writes_total")).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"false, 3, 2, items.key", "true, 30, 10, items"})
    void theFastestGrowingDocumentsAreListed(boolean redact, int tracked, int listed, String field) {
        agent.redact = redact;
        agent.restart();
        agent.scripts.put(
                "k",
                assessment -> IntStream.range(0, tracked)
                        .forEach(growth -> assessment.track(new TrackedDocument(
                                Facts.ORDERS,
                                KEY,
                                "a",
                                "items.key",
                                List.of(new Point(0, 1), new Point(1, 9)),
                                growth))));
        assertThat(agent.after(1).documents())
                .hasSize(listed)
                .startsWith(new Snapshot.DocumentRow(
                        Facts.ORDERS, redact ? "[redacted]" : KEY.json(), field, 9, tracked - 1));
    }
}
