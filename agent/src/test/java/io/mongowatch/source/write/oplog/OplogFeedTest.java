package io.mongowatch.source.write.oplog;

import static io.mongowatch.mongo.Commands.doc;
import static io.mongowatch.parse.write.Entries.time;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.config.Tunings;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.UnknownEntries;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.parse.write.Entries;
import io.mongowatch.source.FakeCluster;
import io.mongowatch.source.member.ReplicaSet;
import io.mongowatch.source.write.Feeds;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The feed on a scripted replica set, whose primary is {@code p:1}. */
class OplogFeedTest {
    private final FakeCluster cluster = new FakeCluster().replicaSet("rs", "p:1", "s:1");
    private final FakeOplog oplog = new FakeOplog(cluster, "rs", "p:1", "s:1");
    private Feeds feeds;

    @BeforeEach
    void start() {
        cluster.tuning = Tunings.of("stream: {mode: oplog}", List.of());
        secondaryLags(0);
        restart();
    }

    private void secondaryLags(double seconds) {
        cluster.servers
                .replicaSet("rs")
                .orElseThrow()
                .secondaries(List.of(new ReplicaSet.Secondary("s:1", seconds, Map.of())));
    }

    private void restart() {
        if (feeds != null) {
            feeds.stop();
        }
        feeds = (Feeds) cluster.start(Feeds.SPEC);
        run(1);
    }

    private void run(int seconds) {
        for (int i = 0; i < seconds; i++) {
            feeds.reconcile();
            cluster.time.advance(ofSeconds(1));
        }
    }

    private List<Write> writes() {
        return cluster.observed(WriteBatch.class).stream()
                .flatMap(batch -> batch.events().stream())
                .toList();
    }

    private void assertInserted(int count) {
        run(3);
        assertThat(writes().stream().map(Write::key).toList())
                .isEqualTo(IntStream.range(0, count)
                        .mapToObj(id -> BsonKey.of(doc("_id", id)))
                        .toList());
    }

    private SourceHealth health() {
        return cluster.observed(SourceHealth.class).stream()
                .filter(health -> health.part().equals("rs"))
                .reduce((earlier, later) -> later)
                .orElseThrow();
    }

    private int tails(String host) {
        return cluster.member(host).received("tailable").size();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aTransactionInPartsCountsAtItsCommitAlsoAcrossARestart(boolean restarted) {
        oplog.add(
                Entries.operations(time(1), 0, 1, 2, ", partialTxn: true"),
                Entries.operations(time(2), 0, 90, 2, ", prepare: true"),
                Entries.operations(time(3), time(1), 3, 2, ", prepare: true"),
                Entries.entry(time(4), Entries.insert(0)));
        assertInserted(1);
        if (restarted) {
            restart();
        }
        oplog.add(
                Entries.command(time(5), time(2), "abortTransaction: 1"),
                Entries.command(time(1) + (9L << 32), time(3), "commitTransaction: 1"));
        cluster.time.advance(ofSeconds(9));
        assertInserted(5);
        assertThat(writes().get(4).atMillis()).isGreaterThan(writes().get(0).atMillis());
        assertThat(cluster.member("s:1").received("$prevOpTime")).hasSize(restarted ? 2 : 0);
        assertThat(cluster.observed(Gap.class)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anEntryThatDoesNotFitTheMemoryIsReadInPieces(boolean prepared) {
        oplog.add(
                Entries.entry(time(1), Entries.insert(0)),
                Entries.operations(time(2), 0, 1, 60_000, prepared ? ", prepare: true" : ""));
        if (prepared) {
            oplog.add(Entries.command(time(3), time(2), "commitTransaction: 1"));
        }
        oplog.add(Entries.entry(time(4), Entries.insert(60_001)));
        assertInserted(60_002);
        assertThat(cluster.observed(WriteBatch.class))
                .allMatch(batch -> batch.events().size() < 30_000);
    }

    @Test
    void aCommitWhosePartsAreGoneIsAGap() {
        oplog.add(Entries.command(time(5), time(2), "commitTransaction: 1"), Entries.entry(time(6), Entries.insert(0)));
        assertInserted(1);
        assertThat(cluster.observed(Gap.class)).containsExactly(new Gap("rs", Gap.Reason.HISTORY_LOST));
    }

    @Test
    void itReadsTheSecondaryWhileThatKeepsUpAndShowsItselfOnThePrimary() {
        secondaryLags(11);
        run(5);
        assertThat(List.of(tails("p:1"), tails("s:1"))).containsExactly(0, 1);
        assertThat(cluster.member("p:1").received("\"$natural\": -1")).hasSize(2);
        secondaryLags(20);
        run(2);
        secondaryLags(11);
        run(2);
        assertThat(List.of(tails("p:1"), tails("s:1"))).containsExactly(1, 1);
        secondaryLags(1);
        run(2);
        assertThat(tails("s:1")).isEqualTo(2);
    }

    @Test
    void aFailedMemberIsLeftAtOnceAndWithNoneLeftItIsBlind() {
        oplog.add(Entries.entry(time(1), Entries.insert(0)));
        run(1);
        cluster.member("s:1").on().fail(ServerError.UNREACHABLE);
        oplog.add(Entries.entry(time(2), Entries.insert(1)));
        assertInserted(2);
        assertThat(cluster.observed(SourceHealth.class))
                .noneMatch(health -> health.state() == SourceHealth.State.BLIND);
        cluster.member("p:1").on().fail(ServerError.UNREACHABLE);
        oplog.add(Entries.entry(time(3), Entries.insert(2)));
        run(10);
        assertThat(health().state()).isEqualTo(SourceHealth.State.BLIND);
        oplog.serve("s:1");
        assertInserted(3);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aPlaceIsLostOnlyIfNoMemberHoldsIt(boolean everywhere) {
        feeds.stop();
        oplog.add(Entries.entry(time(1), Entries.insert(0)), Entries.entry(time(2), Entries.insert(1)));
        oplog.truncate("s:1", time(2));
        oplog.truncate("p:1", everywhere ? time(2) : 1);
        restart();
        assertInserted(everywhere ? 0 : 2);
        assertThat(cluster.observed(Gap.class)).hasSize(everywhere ? 1 : 0);
    }

    @Test
    void entriesOfUnknownFormAreCountedAndMakeOneGap() {
        for (int i = 1; i <= 3; i++) {
            oplog.add(Entries.entry(time(i), "op: 'z', ns: 'shop.orders', o: {}"));
            run(1);
        }
        assertThat(cluster.observed(UnknownEntries.class)).hasSize(3);
        assertThat(cluster.observed(Gap.class)).containsExactly(new Gap("rs", Gap.Reason.UNKNOWN_ENTRY));
        assertThat(health().note()).isEqualTo("oplog entries of unknown form were skipped, 3 so far");
    }

    @Test
    void anOplogThatStandsStillIsBlind() {
        run(28);
        assertThat(health().note()).startsWith("stalled");
    }

    @ParameterizedTest
    @CsvSource({"13, is refused", "8000, is refused", "-1, cannot be reached"})
    void whereTheOplogCannotBeHadItReadsChangeStreamsFromTheSamePlaceAndComesBack(int code, String reason) {
        cluster.router
                .on("$changeStream")
                .answer("{cursor: {id: {$numberLong: '1'}, ns: 'admin.$cmd', firstBatch: []}}");
        cluster.router
                .on("getMore")
                .after(ofSeconds(1))
                .answer("{cursor: {id: {$numberLong: '1'}, ns: 'admin.$cmd', nextBatch: []}}");
        oplog.add(Entries.entry(time(7), Entries.insert(0)));
        run(1);
        Stream.of("p:1", "s:1").forEach(host -> cluster.member(host).on().fail(code));
        restart();
        run(3);
        assertThat(health().note()).contains("reading change streams", reason);
        assertThat(cluster.router.received("$changeStream", "\"i\": 8")).hasSize(1);
        Stream.of("p:1", "s:1").forEach(oplog::serve);
        run(62);
        assertThat(feeds.readsOplog()).isTrue();
    }

    @Test
    void aLateSecondaryStaysLateBetweenItsEntries() {
        run(20);
        oplog.addAt(cluster.engine.now() - 10_000, 1, "op: 'n', ns: '', o: {}");
        run(4);
        List<WriteBatch> batches = cluster.observed(WriteBatch.class);
        assertThat(batches.get(batches.size() - 1).lagSeconds()).isBetween(10.0, 12.0);
        oplog.addAt(cluster.engine.now(), 1, "op: 'n', ns: '', o: {}");
        run(4);
        batches = cluster.observed(WriteBatch.class);
        assertThat(batches.get(batches.size() - 1).lagSeconds()).isZero();
    }
}
