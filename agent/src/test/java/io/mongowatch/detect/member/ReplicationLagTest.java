package io.mongowatch.detect.member;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.detect.Facts;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Severity;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.member.CommitStall;
import io.mongowatch.model.member.ReplicaStatus;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReplicationLagTest extends DetectorTable {
    private double lagWhenHealthy = 7;
    private double lagWhenFaulty = 15;
    private boolean hasPrimary = true;
    private boolean majority = true;
    private double commitLag;
    private Optional<CommitStall> stall = Optional.empty();
    private ReplicaStatus.Member third = up("a:3", 0);

    ReplicationLagTest() {
        super(ReplicationLag::new, new Timing(25, 15, 16, 10, 22));
    }

    private static ReplicaStatus.Member up(String name, double lag) {
        return new ReplicaStatus.Member(name, true, OptionalDouble.of(lag));
    }

    private static ReplicaStatus.Member down(String name) {
        return new ReplicaStatus.Member(name, false, Replies.NONE);
    }

    @Override
    protected void play(boolean faulty) {
        if (rig.every(5)) {
            rig.emit(
                    Facts.replicaSet("a"),
                    new ReplicaStatus(
                            rig.millis(),
                            new ShardId("a"),
                            hasPrimary,
                            majority,
                            OptionalDouble.of(commitLag),
                            List.of(third, up("a:1", 0), up("a:2", faulty ? lagWhenFaulty : lagWhenHealthy)),
                            stall));
        }
    }

    @Test
    void itNamesTheMemberThatIsBehind() {
        Diagnosis finding = fire();
        assertThat(finding.summary()).isEqualTo("a:2 in a is 15 s behind the primary.");
        assertThat(List.of(finding.id(), finding.severity(), finding.shard(), finding.culprit()))
                .containsExactly(rig.spec().id("a", "a:2").text(), Severity.WARNING, "a", "a:2");
        assertThat(rig.evidence()).isEqualTo(Map.of("member", "a:2", "lag_seconds", "15 s", "cause", "behind"));
        assertThat(rig.metric("replication_lag_seconds", "a", "a:2")).hasValue(15);
        assertThat(rig.metric("write_majority", "a")).hasValue(1);
    }

    @Test
    void aLagJustUnderTheLimitIsFine() {
        lagWhenHealthy = 14.9;
        healthy(120);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @ParameterizedTest
    @CsvSource({"7.5, 1", "7.4, 0"})
    void itClearsAtHalfTheLimit(double lag, int open) {
        fire();
        lagWhenHealthy = lag;
        healthy(60);
        assertThat(rig.findings()).hasSize(open);
    }

    @Test
    void aMemberMayBeDownForAsLongAsARestartTakes() {
        healthy(25);
        third = down("a:3");
        healthy(45);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.WARMING);
        healthy(16);
        assertThat(rig.finding().summary()).isEqualTo("a:3 in a has not replicated for at least 60 s.");
        assertThat(rig.evidence()).containsEntry("cause", "down");
        assertThat(rig.finding().confirm().text()).endsWith("connected to \"a:1\"");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "true | false | true | 0 | 15 s | a has lost its majority,"
                        + " so majority writes hang and its change stream stands still; down: a:3.",
                "false | true | false | 90 | 90 s | a has no primary, so it takes no writes."
            })
    void aSetThatCannotCommitForLongerThanAnElectionIsCritical(
            boolean primary, boolean enough, boolean isDown, double uncommitted, String lag, String summary) {
        healthy(25);
        hasPrimary = primary;
        majority = enough;
        commitLag = uncommitted;
        third = isDown ? down("a:3") : third;
        faulty(15);
        assertThat(rig.findings()).isEmpty();
        faulty(1);
        assertThat(rig.finding().summary()).isEqualTo(summary);
        assertThat(rig.finding().severity()).isEqualTo(Severity.CRITICAL);
        assertThat(rig.evidence()).containsEntry("cause", "lost_majority").containsEntry("lag_seconds", lag);
        assertThat(rig.metric("write_majority", "a")).hasValue(0);
    }

    @Test
    void aMembersFindingStaysWhileTheSetCannotCommit() {
        Diagnosis behind = fire();
        hasPrimary = false;
        healthy(120);
        assertThat(rig.findings()).hasSize(2).extracting(Diagnosis::id).contains(behind.id());
    }

    @Test
    void aMajorityThatIsBackEndsThePageAlthoughAMemberIsStillDown() {
        majority = false;
        third = down("a:3");
        healthy(25);
        Diagnosis lost = rig.finding();
        majority = true;
        healthy(16);
        assertThat(rig.snapshot().resolved()).extracting(Finding::id).containsExactly(lost.id());
    }

    @Test
    void aMemberWithoutAPositionIsBlindAndHoldsNoOthersFindingOpen() {
        fire();
        third = new ReplicaStatus.Member("a:3", true, Replies.NONE);
        healthy(22);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.BLIND);
        assertThat(rig.status().reason()).isEqualTo("a: the position of a:3 is not reported");
    }

    @Test
    void aMemberThatLosesItsPositionKeepsItsOwnFinding() {
        third = up("a:3", 60);
        healthy(25);
        third = new ReplicaStatus.Member("a:3", true, Replies.NONE);
        healthy(120);
        assertThat(rig.finding().culprit()).isEqualTo("a:3");
    }

    @Test
    void oneOldReadingDoesNotAgeIntoAFinding() {
        healthy(25);
        faulty(1);
        rig.run(120, () -> {});
        assertThat(rig.state()).isEqualTo(CheckStatus.State.BLIND);
    }

    private void stall(double seconds, boolean standing, CommitStall.Clients clients, CommitStall.Hindrance second) {
        stall = Optional.of(new CommitStall(
                seconds,
                standing,
                clients,
                List.of(
                        new CommitStall.Voter("a:2", second),
                        new CommitStall.Voter("a:3", CommitStall.Hindrance.BEHIND))));
    }

    @Test
    void majorityWritesThatHangPageOnceAndSayWhy() {
        healthy(25);
        stall(15, true, CommitStall.Clients.WAITING, CommitStall.Hindrance.LOCKED);
        faulty(60);

        assertThat(rig.finding().severity()).isEqualTo(Severity.CRITICAL);
        assertThat(rig.finding().summary())
                .isEqualTo("Majority writes hang on a, where nothing has been committed for at least 15 s: "
                        + "a:2 is locked by fsyncLock; a:3 is behind.");
        assertThat(rig.finding().remedy()).startsWith("Unlock a:2.").contains("db.fsyncUnlock()");
        assertThat(rig.metric("write_majority", "a")).hasValue(0);

        stall = Optional.empty();
        healthy(22);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
        assertThat(rig.metric("write_majority", "a")).hasValue(1);
    }

    @ParameterizedTest
    @CsvSource({
        "14, true, WAITING, 120,", "15, true, WAITING, 5, CRITICAL", "15, true, UNKNOWN, 5, CRITICAL",
        "15, true, NONE_SEEN, 120, WARNING", "20, false, WAITING, 30,", "20, false, WAITING, 35, CRITICAL"
    })
    void aCommitPointThatMovesGetsLongerAndOneThatHurtsNobodyDoesNotPage(
            double seconds, boolean standing, CommitStall.Clients clients, int lasting, Severity severity) {
        healthy(25);
        stall(seconds, standing, clients, CommitStall.Hindrance.DELAYED);
        healthy(lasting);
        assertThat(rig.findings().stream().map(Diagnosis::severity).findFirst())
                .isEqualTo(Optional.ofNullable(severity));
    }

    @Test
    void aPageForHangingWritesOutlastsARestartOfTheAgent() {
        stall(60, true, CommitStall.Clients.WAITING, CommitStall.Hindrance.STOPPED);
        healthy(25);
        rig.restart();
        stall = Optional.empty();
        healthy(15);
        stall(15, true, CommitStall.Clients.NONE_SEEN, CommitStall.Hindrance.STOPPED);
        healthy(120);
        assertThat(rig.finding().severity()).isEqualTo(Severity.CRITICAL);
        assertThat(rig.snapshot().resolved()).isEmpty();
    }
}
