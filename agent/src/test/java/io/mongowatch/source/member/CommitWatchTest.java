package io.mongowatch.source.member;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.member.CommitStall;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.member.SetStatus;
import io.mongowatch.source.FakeCluster;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CommitWatchTest {
    private final FakeCluster cluster = new FakeCluster().replicaSet("a", "a:1", "a:2", "a:3");
    private final CommitWatch watch = new CommitWatch(cluster.shard("a"));
    private String thirdSettings = "";
    private String thirdState = "health: 1, stateStr: 'SECONDARY'";
    private int term = 1;

    CommitWatchTest() {
        Stream.of("a:1", "a:2", "a:3")
                .forEach(host -> cluster.member(host).on("$currentOp").rows());
        waitsHaveTaken(100);
    }

    private void waitsHaveTaken(int millis) {
        cluster.member("a:1")
                .on("serverStatus")
                .answer("{metrics: {getLastError: {wtime: {totalMillis: " + millis + "}}}}");
    }

    private static String at(int second) {
        return "{ts: {$timestamp: {t: " + second + ", i: 1}}}";
    }

    /** Five seconds later, with each member at the write of this second. */
    private Optional<CommitStall> read(int primary, int second, int third) {
        cluster.time.advance(ofSeconds(5));
        String template = """
                {term: %s, writeMajorityCount: 2, optimes: {appliedOpTime: %s, lastCommittedOpTime: %s}, members: [
                  {name: 'a:1', self: true, health: 1, stateStr: 'PRIMARY'},
                  {name: 'a:2', health: 1, stateStr: 'SECONDARY', optimeDurable: %s},
                  {name: 'a:3', %s, optimeDurable: %s}]}""";
        Reply status = new Reply(BsonDocument.parse(
                template.formatted(term, at(primary), at(Math.max(second, third)), at(second), thirdState, at(third))));
        Reply config = new Reply(BsonDocument.parse(
                "{config: {members: [{host: 'a:1'}, {host: 'a:2'}, {host: 'a:3'" + thirdSettings + "}]}}"));
        return cluster.finish(watch.follow(cluster.time.millis(), new SetStatus(status, config, List.of())))
                .result();
    }

    @Test
    void idleTimeABurstAfterItAndOneSlowSecondaryAreNoStallAndCostNoQuery() {
        assertThat(List.of(
                        read(10, 10, 10), read(10, 10, 10), read(900, 10, 10), read(905, 904, 10), read(910, 909, 10)))
                .allMatch(Optional::isEmpty);
        assertThat(cluster.member("a:1").received()).isEmpty();
    }

    @Test
    void theWaitCountsFromTheFirstReadingOfTheOldestUncommittedWrite() {
        read(900, 10, 10);
        read(905, 10, 10);
        CommitStall standing = read(910, 10, 10).orElseThrow();
        CommitStall trailing = read(915, 900, 10).orElseThrow();

        assertThat(List.of(standing.seconds(), trailing.seconds())).allMatch(seconds -> Math.floor(seconds) == 10);
        assertThat(List.of(standing.standing(), trailing.standing())).containsExactly(true, false);
        assertThat(trailing.voters())
                .extracting(CommitStall.Voter::hindrance)
                .containsExactly(CommitStall.Hindrance.BEHIND, CommitStall.Hindrance.STOPPED);
    }

    @Test
    void anElectionStartsTheCountAgain() {
        read(20, 10, 10);
        term++;
        assertThat(read(25, 10, 10)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "health: 1, stateStr: 'SECONDARY' | | LOCKED",
                "health: 1, stateStr: 'SECONDARY' | , secondaryDelaySecs: 3600 | DELAYED",
                "health: 1, stateStr: 'SECONDARY' | , votes: 0 |",
                "health: 0, lastHeartbeatMessage: 'Connection refused' | | DOWN",
                "health: 0, lastHeartbeatMessage: 'Request 7 timed out' | | SILENT"
            })
    void eachVoterThatLacksTheWriteHasItsReason(String state, String settings, CommitStall.Hindrance hindrance) {
        thirdState = state;
        thirdSettings = settings == null ? "" : settings;
        cluster.member("a:3").on("fsyncLockWorker").rows("{opid: 1}");
        read(20, 10, 10);
        assertThat(read(25, 10, 10).orElseThrow().voters().stream()
                        .skip(1)
                        .map(CommitStall.Voter::hindrance)
                        .findFirst())
                .isEqualTo(Optional.ofNullable(hindrance));
    }

    @Test
    void clientsThatGiveUpBetweenReadingsCountAsWaitingUntilTheStallEnds() {
        read(20, 10, 10);
        assertThat(read(25, 10, 10).orElseThrow().clients()).isEqualTo(CommitStall.Clients.NONE_SEEN);
        waitsHaveTaken(600);
        assertThat(read(30, 10, 10).orElseThrow().clients()).isEqualTo(CommitStall.Clients.WAITING);
        read(35, 30, 30);
        assertThat(read(40, 30, 30).orElseThrow().clients()).isEqualTo(CommitStall.Clients.NONE_SEEN);
    }

    @Test
    void aPrimaryThatRefusesTheQuestionLeavesTheStallKnown() {
        cluster.member("a:1").on("$currentOp").fail(13);
        read(20, 10, 10);
        assertThat(read(25, 10, 10).orElseThrow().clients()).isEqualTo(CommitStall.Clients.UNKNOWN);
    }
}
