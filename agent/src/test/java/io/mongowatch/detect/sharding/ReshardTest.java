package io.mongowatch.detect.sharding;

import static io.mongowatch.model.Unit.GIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.detect.Facts;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.Outcome;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Severity;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.sharding.Reshards;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReshardTest extends DetectorTable {
    private static final OptionalDouble NONE = OptionalDouble.empty();

    private String phase = "cloning";
    private double copied = 0.5;
    private double progress;
    private String abortCommand = "abortReshardCollection";
    private List<String> slowest = List.of();
    private boolean moving = true;
    private boolean buildingIndexes;
    private boolean caughtUp;
    private OptionalDouble elapsed = NONE;
    private OptionalDouble blocked = NONE;
    private OptionalDouble diskShort = NONE;
    private List<Reshards.Aborted> aborted = List.of();
    private List<Reshards.Committed> committed = List.of();
    private Catalog catalog = Facts.catalog(Facts.ORDERS);

    ReshardTest() {
        super(Reshard::new, new Timing(3, 0, 3, 12, 19));
    }

    @Override
    protected void play(boolean faulty) {
        if (rig.every(3)) {
            progress += moving ? 1 : 0;
            Reshards.Running running = new Reshards.Running(
                    Facts.ORDERS,
                    phase,
                    elapsed,
                    copied,
                    OptionalDouble.of(60),
                    progress,
                    buildingIndexes,
                    caughtUp,
                    blocked,
                    diskShort,
                    abortCommand,
                    slowest);
            rig.emit(
                    Facts.sharded("a", "b"),
                    catalog,
                    new Reshards(rig.millis(), faulty ? List.of(running) : List.of(), aborted, committed));
        }
    }

    private void assertFinding(Severity severity, String state) {
        assertThat(rig.finding().summary()).isEqualTo("The reshard of shop.orders " + state);
        assertThat(rig.finding().severity()).isEqualTo(severity);
    }

    @Test
    void oneThatAdvancesIsContext() {
        faulty(200);
        assertFinding(Severity.INFO, "is in cloning with 50% copied; it can still be aborted.");
        assertThat(rig.evidence())
                .isEqualTo(Map.of(
                        "phase", "cloning", "copied_ratio", "50%", "seconds_remaining", "60 s", "abortable", "yes"));
        assertThat(rig.finding().remedy()).startsWith("Leave it running");
        assertThat(rig.metric("reshard_copied_ratio", "shop", "orders")).hasValue(0.5);
    }

    @Test
    void twoMinutesWithoutProgressAreAStall() {
        moving = false;
        faulty(123);
        assertThat(rig.finding().severity()).isEqualTo(Severity.INFO);
        faulty(1);
        assertFinding(Severity.WARNING, "has made no progress in cloning for 2 minutes; it can still be aborted.");
    }

    @ParameterizedTest
    @CsvSource({
        "applying, 1, true, false, 359, INFO",
        "applying, 1, true, false, 360, WARNING",
        "applying, 1, false, false, 200, WARNING",
        "cloning, 0.99, false, false, 200, INFO",
        "cloning, 0.98, true, false, 200, WARNING",
        "cloning, 0.5, false, true, 900, INFO",
        "initializing, 1, true, false, 200, WARNING"
    })
    void theMinimumWaitAndIndexBuildsAreNoStall(
            String in, double ratio, boolean applied, boolean indexes, double seconds, Severity severity) {
        moving = false;
        phase = in;
        copied = ratio;
        caughtUp = applied;
        buildingIndexes = indexes;
        elapsed = OptionalDouble.of(seconds);
        faulty(130);
        assertThat(rig.finding().severity()).isEqualTo(severity);
    }

    @Test
    void inItsMinimumWaitItSaysSoAndCountsDown() {
        moving = false;
        copied = 1;
        elapsed = OptionalDouble.of(250);
        faulty(30);
        assertThat(rig.finding().summary()).contains("waits out the server's minimum duration");
        assertThat(rig.finding().get(EvidenceKeys.SECONDS_REMAINING)).contains(50.0);
    }

    @Test
    void theServersEstimateIsDroppedWhileNothingMoves() {
        faulty(30);
        assertThat(rig.finding().get(EvidenceKeys.SECONDS_REMAINING)).contains(60.0);
        moving = false;
        faulty(30);
        assertThat(rig.finding().get(EvidenceKeys.SECONDS_REMAINING)).isEmpty();
    }

    @Test
    void withoutTheServersFigureTheWaitCountsFromTheFirstSight() {
        moving = false;
        copied = 1;
        faulty(360);
        assertThat(rig.finding().severity()).isEqualTo(Severity.INFO);
        faulty(1);
        assertThat(rig.finding().severity()).isEqualTo(Severity.WARNING);
    }

    @Test
    void aNewPhaseIsProgress() {
        moving = false;
        faulty(100);
        phase = "applying";
        faulty(100);
        assertThat(rig.finding().severity()).isEqualTo(Severity.INFO);
    }

    @Test
    void aLaterReshardDoesNotInheritTheIdleTime() {
        moving = false;
        faulty(100);
        healthy(30);
        faulty(100);
        assertThat(rig.finding().severity()).isEqualTo(Severity.INFO);
    }

    @Test
    void oneOldPollDoesNotAgeIntoAStall() {
        fire();
        rig.run(200, () -> {});
        assertThat(rig.finding().severity()).isEqualTo(Severity.INFO);
    }

    @ParameterizedTest
    @CsvSource({
        "blocking-writes, it can still be aborted., Look for a lagging",
        "committing, it is committing and can no longer be aborted., There is no way back"
    })
    void writesThatStayBlockedAreCritical(String in, String outlook, String remedy) {
        faulty(30);
        phase = in;
        faulty(12);
        assertThat(rig.finding().severity()).isEqualTo(Severity.INFO);
        faulty(1);
        assertFinding(Severity.CRITICAL, "has blocked writes for 12 s; " + outlook);
        assertThat(rig.finding().remedy()).startsWith(remedy);
        assertThat(rig.finding().headline()).isEqualTo("blocked_seconds");
    }

    @ParameterizedTest
    @CsvSource({"10, INFO", "11, CRITICAL"})
    void theServersOwnBlockedTimeCountsAtOnce(double seconds, Severity severity) {
        phase = "blocking-writes";
        blocked = OptionalDouble.of(seconds);
        assertThat(fire().severity()).isEqualTo(severity);
    }

    @ParameterizedTest
    @CsvSource({
        "cloning, 0.5, has made no progress",
        "blocking-writes, 0.5, has blocked writes for 11 s",
        "cloning, 0.6, is in cloning"
    })
    void oneThatIsStuckAtTheSamePlaceAfterARestartIsStuckAtOnce(String in, double copiedSince, String state) {
        moving = false;
        phase = in;
        faulty(129);
        rig.restart();
        copied = copiedSince;
        faulty(1);
        assertThat(rig.finding().summary()).contains(state);
    }

    @Test
    void aRestartMakesNoStallOfAHealthyOne() {
        fire();
        rig.restart();
        faulty(1);
        assertThat(rig.finding().severity()).isEqualTo(Severity.INFO);
    }

    @Test
    void aLackOfDiskStandsUntilTheDisksAreReadAgain() {
        diskShort = OptionalDouble.of(2.0 * GIB);
        fire();
        diskShort = NONE;
        faulty(70);
        assertFinding(Severity.WARNING, "needs 2 GiB more free disk on a recipient; it can still be aborted.");
        diskShort = OptionalDouble.of(0);
        faulty(70);
        assertThat(rig.finding().severity()).isEqualTo(Severity.INFO);
    }

    @Test
    void anAbortIsAWarningThatStaysListedForAWhile() {
        rig.set("listed_for", 60);
        phase = "aborting";
        fire();
        assertFinding(Severity.WARNING, "is being aborted.");
        aborted = List.of(new Reshards.Aborted(Facts.ORDERS, rig.millis()));
        healthy(73);
        assertFinding(Severity.WARNING, "was aborted; the collection keeps its old key.");
        healthy(1);
        assertThat(rig.findings()).isEmpty();
    }

    @Test
    void anAbortInADroppedCollectionIsNotListed() {
        aborted = List.of(new Reshards.Aborted(Facts.ORDERS, rig.millis()));
        catalog = Facts.catalog();
        healthy(3);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    private List<Outcome> outcomes() {
        return rig.ended().stream()
                .map(ended -> ended.episode().end().outcome())
                .toList();
    }

    private void commit() {
        committed = List.of(new Reshards.Committed(Facts.ORDERS, rig.millis(), "user_id (hashed)"));
    }

    @ParameterizedTest
    @CsvSource({"30, 0", "0, 0", "30, 7200"})
    void aCommitIsTheOutcomeAlsoIfItWasNeverSeenRunningOrNoAgentRan(int seenSeconds, int downSeconds) {
        healthy(5);
        faulty(seenSeconds);
        commit();
        if (downSeconds > 0) {
            rig.skip(downSeconds);
            rig.restart();
        }
        healthy(60);
        assertThat(outcomes()).containsExactly(Outcome.COMMITTED);
        assertThat(rig.ended().get(0).summary())
                .isEqualTo("The reshard of shop.orders committed; its key is now user_id (hashed).");
        assertThat(rig.findings()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"0, 30", "20, 30", "20, 0", "400, 30"})
    void theRetryOfAnAbortedOneIsAnEpisodeOfItsOwn(int waitSeconds, int retrySeconds) {
        faulty(30);
        aborted = List.of(new Reshards.Aborted(Facts.ORDERS, rig.millis()));
        healthy(waitSeconds);
        faulty(retrySeconds);
        commit();
        healthy(60);
        assertThat(outcomes()).containsExactly(Outcome.ABORTED, Outcome.COMMITTED);
        assertThat(rig.findings()).isEmpty();
    }

    @Test
    void anOldCommitIsNotTheOutcomeOfALaterReshard() {
        commit();
        rig.skip(600);
        rig.restart();
        faulty(30);
        aborted = List.of(new Reshards.Aborted(Facts.ORDERS, rig.millis()));
        healthy(10);
        assertThat(rig.snapshot().findings())
                .singleElement()
                .matches(finding -> finding.alerting().on());
        healthy(400);
        assertThat(outcomes()).containsExactly(Outcome.ABORTED);
    }

    @Test
    void aStalledMoveNamesItsShardAndItsOwnAbortCommand() {
        moving = false;
        abortCommand = "abortMoveCollection";
        slowest = List.of("b");
        faulty(130);
        assertThat(rig.evidence()).containsEntry("stuck_shards", "b");
        assertThat(rig.finding().remedy()).endsWith(": db.adminCommand({abortMoveCollection: \"shop.orders\"})");
    }
}
