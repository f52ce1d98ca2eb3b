package io.mongowatch.source;

import static io.mongowatch.model.Unit.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.mongowatch.model.Answer;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.IndexNames;
import io.mongowatch.model.collection.Work;
import io.mongowatch.model.member.Connections;
import io.mongowatch.model.member.DiskUse;
import io.mongowatch.model.member.HostLimits;
import io.mongowatch.model.member.Leadership;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.member.ReplicaStatus;
import io.mongowatch.model.member.RouterStatus;
import io.mongowatch.model.operation.Operations;
import io.mongowatch.model.sharding.BalancerStatus;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.model.sharding.ShardingMap;
import io.mongowatch.model.write.FailedWrite;
import io.mongowatch.model.write.Write;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.write.EventBatch;
import io.mongowatch.parse.write.FeedEvent;
import io.mongowatch.parse.write.Sampling;
import io.mongowatch.source.collection.CatalogPoll;
import io.mongowatch.source.collection.StatsPoll;
import io.mongowatch.source.member.MemberPoll;
import io.mongowatch.source.member.ReplicationPoll;
import io.mongowatch.source.member.RouterPoll;
import io.mongowatch.source.operation.OperationsPoll;
import io.mongowatch.source.sharding.BalancerPoll;
import io.mongowatch.source.sharding.ShardingPoll;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalDouble;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Each source reads the replies of each supported server version. */
@ParameterizedClass
@ValueSource(strings = {"6.0", "7.0", "8.0", "8.3"})
class RecordedRepliesTest {
    private static final Namespace ORDERS = new Namespace("shop", "orders");
    private static final Namespace READINGS = new Namespace("shop", "readings");
    private static final Namespace USERS = new Namespace("shop", "users");

    private final String version;
    private final RecordedCluster cluster;

    RecordedRepliesTest(String version) {
        this.version = version;
        cluster = new RecordedCluster(version);
    }

    @Test
    void aPrimarySaysWhyItWasElected() {
        Leadership leadership = cluster.read(ReplicationPoll.SPEC, Leadership.class);
        assertThat(leadership.term()).isOne();
        assertThat(leadership.primary()).isEqualTo(RecordedCluster.PRIMARY);
        assertThat(leadership.reason()).isEqualTo("electionTimeout");
    }

    @Test
    void membersAndRoutersCountTheirConnections() {
        assertThat(List.of(
                        cluster.read(MemberPoll.SPEC, Connections.OfMember.class)
                                .counts(),
                        cluster.read(RouterPoll.SPEC, Connections.OfRouter.class)
                                .counts()))
                .allSatisfy(counts -> {
                    assertThat(counts.used()).isBetween(1.0, 100.0);
                    assertThat(counts.limit()).isGreaterThan(500);
                    assertThat(counts.refused().isPresent()).isNotEqualTo(version.equals("6.0"));
                });
    }

    @Test
    void aMembersStatusHasEveryFigure() {
        MemberStatus status = cluster.read(MemberPoll.SPEC, MemberStatus.class);
        assertThat(status.subject()).isEqualTo(new MemberId("shard1", RecordedCluster.PRIMARY));
        assertThat(status.primary()).isTrue();
        assertThat(status.load().operations().orElseThrow()).isBetween(1000.0, 5000.0);
        assertThat(status.load().cpuSeconds().orElseThrow()).isBetween(0.1, 60.0);
        assertThat(status.load().ttlDeletes()).hasValue(0);
        assertThat(status.historyStoreBytes().orElseThrow()).isBetween(0.0, 1e6);
        assertThat(status.memory().residentBytes().orElseThrow()).isBetween(50e6, 500e6);
        assertThat(status.memory().cacheBytes().orElseThrow()).isBetween(1e5, 50e6);
        assertThat(status.memory().bucketCatalogBytes().orElseThrow()).isBetween(100.0, 10e6);
        assertThat(status.memory().connections().orElseThrow()).isBetween(5.0, 200.0);
        assertThat(status.files().collections().orElseThrow()).isBetween(2.0, 3.0);
        assertThat(status.files().dataHandles().orElseThrow()).isBetween(20.0, 500.0);
        assertThat(status.files().open().orElseThrow()).isBetween(20.0, 500.0);
        assertThat(status.files().checkpointSeconds().orElseThrow()).isBetween(0.0, 10.0);
        MemberStatus.Oplog oplog = status.oplog().orElseThrow();
        assertThat(oplog.windowSeconds()).isBetween(1.0, 300.0);
        assertThat(oplog.maxBytes()).hasValue(64.0 * MIB);
        assertThat(oplog.fill()).isEqualTo(MemberStatus.Fill.YOUNG);
    }

    @Test
    void withoutItsStorageEngineSectionAMembersFiguresAreUnknownAndNotZero() {
        cluster.reply("member_status").remove("wiredTiger");
        MemberStatus status = cluster.read(MemberPoll.SPEC, MemberStatus.class);
        assertThat(List.of(
                        status.historyStoreBytes(),
                        status.memory().cacheBytes(),
                        status.files().dataHandles(),
                        status.files().open(),
                        status.files().checkpointSeconds()))
                .containsOnly(OptionalDouble.empty());
        assertThat(status.memory().residentBytes()).isPresent();
    }

    @Test
    void aHostHasAMemoryLimitAndFromSevenAFileLimit() {
        HostLimits limits = cluster.read(MemberPoll.SPEC, HostLimits.class);
        assertThat(limits.memoryBytes().orElseThrow()).isBetween(1e9, 1e13);
        assertThat(limits.openFiles().stream().filter(files -> files >= 1024)).hasSize(version.equals("6.0") ? 0 : 1);
    }

    @Test
    void aReplicaSetHasItsPrimaryAndEachMembersLag() {
        ReplicaStatus status = cluster.read(ReplicationPoll.SPEC, ReplicaStatus.class);
        assertThat(status.hasPrimary()).isTrue();
        assertThat(status.writeMajority()).isTrue();
        assertThat(status.commitLagSeconds().orElseThrow()).isBetween(0.0, 10.0);
        assertThat(status.members())
                .extracting(ReplicaStatus.Member::name)
                .containsExactly(RecordedCluster.PRIMARY, RecordedCluster.SECONDARY);
        assertThat(status.members())
                .allMatch(member -> member.up() && member.lagSeconds().orElseThrow() < 10);
    }

    @Test
    void aRouterCountsItsQueriesAndNamesTheConfigServers() {
        RouterStatus status = cluster.read(RouterPoll.SPEC, RouterStatus.class);
        assertThat(status.host()).isEqualTo("router-0:27017");
        assertThat(status.uptimeSeconds()).isBetween(1.0, 300.0);
        assertThat(status.targeted()).isBetween(1.0, 500.0);
        assertThat(status.scattered()).isBetween(3.0, 500.0);
        assertThat(cluster.fake.servers.hostsByShard().get("config")).containsExactly("config-0:27017");
    }

    @Test
    void theCatalogTellsATimeSeriesAndLeavesOutItsBuckets() {
        assertThat(cluster.read(CatalogPoll.SPEC, Catalog.class).collections())
                .isEqualTo(Map.of(
                        ORDERS,
                        Catalog.Type.COLLECTION,
                        USERS,
                        Catalog.Type.COLLECTION,
                        READINGS,
                        Catalog.Type.TIMESERIES));
    }

    @Test
    void aShardedCollectionHasItsDocumentsAndBytesByShard() {
        CollectionStats stats = statsOf(ORDERS, Catalog.Type.COLLECTION);
        assertThat(stats.isTimeSeries()).isFalse();
        assertThat(stats.shards().entrySet())
                .extracting(
                        Map.Entry::getKey,
                        part -> part.getValue().documents(),
                        part -> part.getValue().ownedBytes())
                .containsExactlyInAnyOrder(tuple("shard1", 600.0, 600 * 31.0), tuple("shard2", 400.0, 400 * 31.0));
        Work work = stats.shards().get("shard1").work();
        assertThat(work.writes()).isPositive();
        assertThat(work.cursors().orElseThrow().examined()).isGreaterThanOrEqualTo(400);
    }

    @Test
    void withoutItsStorageEngineSectionACollectionsCursorWorkIsUnknownAndNotZero() {
        new Reply(cluster.reply("sharded_stats"))
                .batch()
                .forEach(row -> row.bson().remove("cursor"));
        assertThat(statsOf(ORDERS, Catalog.Type.COLLECTION).shards().values())
                .hasSize(2)
                .allMatch(part -> part.work().cursors().isEmpty());
    }

    @Test
    void aCollectionsStatisticsNameItsIndexes() {
        statsOf(ORDERS, Catalog.Type.COLLECTION);
        assertThat(cluster.fake.observed(IndexNames.class))
                .singleElement()
                .satisfies(indexes -> assertThat(indexes.names()).containsExactly("_id_"));
    }

    @Test
    void eachShardHasTheSizeAndUseOfItsDisk() {
        cluster.read(Sources.DISKS, DiskUse.class);
        assertThat(cluster.fake.observed(DiskUse.class))
                .allSatisfy(disk -> assertThat(disk.usedBytes()).isStrictlyBetween(1e6, disk.totalBytes()))
                .extracting(disk -> disk.subject().shard())
                .containsExactly("shard1", "shard2");
    }

    @Test
    void aTimeSeriesHasItsBucketsAndMeasurements() {
        CollectionStats.Part part =
                statsOf(READINGS, Catalog.Type.TIMESERIES).shards().get("shard1");
        assertThat(part.documents()).isEqualTo(3);
        assertThat(part.buckets()).contains(new CollectionStats.Buckets(3, 60));
    }

    @Test
    void aRunningUpdateOfManyHasItsApplication() {
        assertThat(cluster.read(OperationsPoll.SPEC, Operations.class).running())
                .filteredOn(Operations.Operation::multi)
                .singleElement()
                .satisfies(update -> {
                    assertThat(update.namespace()).isEqualTo(ORDERS);
                    assertThat(update.op()).isEqualTo("update");
                    assertThat(update.appName()).isEqualTo("lab-shop");
                    assertThat(update.opid()).matches("shard2:\\d+");
                    assertThat(update.seconds()).isBetween(0.0, 30.0);
                });
    }

    @Test
    void aStoppedBalancerHasItsLastMigration() {
        BalancerStatus status = cluster.read(BalancerPoll.SPEC, BalancerStatus.class);
        assertThat(status.enabled()).isFalse();
        assertThat(status.roundSeconds()).isZero();
        assertThat(status.migrationsOf(ORDERS))
                .extracting(
                        BalancerStatus.Migration::from,
                        BalancerStatus.Migration::to,
                        BalancerStatus.Migration::failed,
                        BalancerStatus.Migration::bytes)
                .containsExactly(tuple("shard1", "shard2", false, 400 * 31.0));
    }

    @Test
    void chunksComeInKeyOrderWithTheirShards() {
        ShardedCollection orders =
                cluster.read(ShardingPoll.SPEC, ShardingMap.class).collections().get(ORDERS);
        assertThat(orders.keyFields()).containsExactly("_id");
        assertThat(orders.chunkSizeBytes()).isEqualTo(128.0 * MIB);
        assertThat(orders.chunks())
                .extracting(ShardedCollection.Chunk::min, ShardedCollection.Chunk::shard)
                .containsExactly(
                        tuple(BsonKey.parse("{_id: {$minKey: 1}}"), "shard1"),
                        tuple(BsonKey.parse("{_id: 600}"), "shard2"));
    }

    @Test
    void aShardsLogHasTheUpdateThatFailed() {
        long now = cluster.fake.time.millis();
        assertThat(cluster.ask(new Probe.FindFailedWrite(USERS, "shard1", now - 120_000, now), Answer.LogSearch.class)
                        .failures())
                .extracting(FailedWrite::error, FailedWrite::appName, FailedWrite::filterFields, FailedWrite::fields)
                .containsExactly(tuple("DuplicateKey", "lab-shop", List.of("plan"), List.of("email")));
    }

    @Test
    void aRoutersLogHasTheQueriesThatScattered() {
        assertThat(cluster.ask(new Probe.FindScatter(), Answer.ScatterSuspects.class)
                        .commonest())
                .contains(new Answer.ScatterSuspect(ORDERS, "lab-shop"));
    }

    @Test
    void changeEventsHaveTheirKeysPathsAndSizes() {
        EventBatch batch = EventBatch.parse(
                new RawBsonDocument(cluster.reply("events"), new BsonDocumentCodec()),
                Sampling.NONE,
                cluster.fake.servers.clocks().writeTimes("shard1"));
        Namespace carts = new Namespace("shop", "carts");
        Namespace renamed = new Namespace("shop", "old_carts");
        List<Write> writes = batch.events().stream()
                .map(FeedEvent::write)
                .filter(Objects::nonNull)
                .toList();
        assertThat(writes)
                .extracting(Write::op, Write::bytes, Write::paths)
                .containsExactly(
                        tuple(Write.Op.INSERT, 1037, List.of()),
                        tuple(Write.Op.UPDATE, 105, List.of("coupon", "items")),
                        tuple(Write.Op.REPLACE, 21, List.of()),
                        tuple(Write.Op.DELETE, 0, List.of()));
        assertThat(writes)
                .extracting(Write::namespace, Write::key)
                .containsOnly(tuple(carts, BsonKey.parse("{_id: 7}")));
        assertThat(writes)
                .allSatisfy(write -> assertThat(cluster.fake.time.millis() - write.atMillis())
                        .isBetween(60_000L, 120_000L));
        assertThat(batch.events()).flatMap(FeedEvent::gone).containsExactly(carts, renamed, renamed);
        assertThat(batch.highWaterMark())
                .isGreaterThanOrEqualTo(batch.events().get(5).clusterTime());
    }

    private CollectionStats statsOf(Namespace namespace, Catalog.Type type) {
        cluster.fake.known(new Catalog(Map.of(namespace, type)));
        return cluster.read(StatsPoll.SPEC, CollectionStats.class);
    }
}
