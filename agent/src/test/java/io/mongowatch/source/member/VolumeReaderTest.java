package io.mongowatch.source.member;

import static io.mongowatch.mongo.Commands.doc;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.MemberId;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.member.Volumes;
import io.mongowatch.parse.Reply;
import io.mongowatch.schedule.Priority;
import io.mongowatch.source.FakeCluster;
import io.mongowatch.source.FakeServer;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VolumeReaderTest {
    private final FakeCluster cluster = new FakeCluster()
            .replicaSet("a", "a:1")
            .known(new Catalog(Map.of(
                    new Namespace("shop", "orders"), Catalog.Type.COLLECTION,
                    new Namespace("logs", "lines"), Catalog.Type.COLLECTION,
                    new Namespace("users", "people"), Catalog.Type.COLLECTION)));
    private final FakeServer member = cluster.member("a:1");
    private final VolumeReader reader = new VolumeReader(cluster.engine, cluster.servers);

    VolumeReaderTest() {
        member.on("dbStats").answer("{fsUsedSize: 5000, fsTotalSize: 10000}");
        member.on("dbStats", "logs").answer("{fsUsedSize: 9000, fsTotalSize: 10000}");
        member.on("dbStats", "users").answer("{fsUsedSize: 9001, fsTotalSize: 10000}");
    }

    private Volumes read(String table) {
        member.on("$collStats").rows("{uri: 'statistics:table:" + table + "'}");
        cluster.forgetObservations();
        reader.keepUp(
                cluster.mongo.member("a:1", false, Priority.ROUTINE),
                new MemberId("a", "a:1"),
                new Reply(doc("oplog", doc())));
        cluster.time.advance(Duration.ofSeconds(30));
        return cluster.observed(Volumes.class).get(0);
    }

    @ParameterizedTest
    @CsvSource({"collection-7-1, 1", "collection/7-1, 1", "local/collection-7-1, 2", "local/collection/7-1, 2"})
    void databasesAreAskedOnlyWhereEachHasItsOwnDirectory(String table, int volumes) {
        assertThat(read(table).all()).hasSize(volumes);
    }

    @Test
    void onlyOneDatabaseOnEachFileSystemIsAskedAgain() {
        read("local/collection-7-1");
        Volumes again = read("local/collection-7-1");

        assertThat(again.all()).extracting(Volumes.Volume::database).containsExactly("", "logs");
        assertThat(again.complete()).isTrue();
        assertThat(member.received("dbStats", "users")).hasSize(1);
    }

    @Test
    void aDatabaseThatCannotBeAskedLeavesTheListIncomplete() {
        member.on("dbStats", "shop").fail(50);
        assertThat(read("local/collection-7-1").complete()).isFalse();
    }

    @ParameterizedTest
    @CsvSource({"true, 2", "false, 1"})
    void aShardsMemberThatRefusesIsAskedOnceAndMongosAnswersForThePrimary(boolean primary, int volumes) {
        FakeCluster sharded = new FakeCluster()
                .sharded("a")
                .known(new Catalog(Map.of(
                        new Namespace("logs", "lines"), Catalog.Type.COLLECTION,
                        new Namespace("shop", "orders"), Catalog.Type.COLLECTION)));
        FakeServer direct = sharded.member("a:1");
        direct.on("$collStats").rows("{uri: 'statistics:table:local/collection-7-1'}");
        direct.on("dbStats").answer("{fsUsedSize: 5000, fsTotalSize: 10000}");
        direct.on("dbStats", "logs").fail(13);
        sharded.router.on("dbStats").answer("{raw: {'a/a:1': {fsUsedSize: 9000, fsTotalSize: 10000}}}");

        new VolumeReader(sharded.engine, sharded.servers)
                .keepUp(
                        sharded.mongo.member("a:1", true, Priority.ROUTINE),
                        new MemberId("a", "a:1"),
                        new Reply(doc("oplog", doc(), "repl", doc("isWritablePrimary", primary))));
        sharded.time.advance(Duration.ofSeconds(30));

        assertThat(sharded.observed(Volumes.class).get(0).all()).hasSize(volumes);
        assertThat(sharded.observed(Volumes.class).get(0).complete()).isEqualTo(primary);
        assertThat(direct.received("dbStats", "shop")).isEmpty();
    }
}
