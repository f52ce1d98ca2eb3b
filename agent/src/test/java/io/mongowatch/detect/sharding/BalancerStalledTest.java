package io.mongowatch.detect.sharding;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.detect.Facts;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.sharding.BalancerStatus;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BalancerStalledTest extends DetectorTable {
    private final Layout layout = new Layout();
    private double mibOnA = 2000;
    private double mibPerPoll;
    private boolean enabled = true;
    private boolean insideWindow = true;
    private double roundSeconds;
    private int movedSecondsAgo = 5;

    /** The migrations before the fault's, oldest first: x failed, and the others moved one range right or left. */
    private String history = "";

    BalancerStalledTest() {
        super(BalancerStalled::new, new Timing(40, 10, 16, 10, 22));
    }

    @Override
    protected void play(boolean faulty) {
        if (rig.every(5)) {
            mibOnA += mibPerPoll;
            layout.emitTo(rig);
            rig.emit(
                    Layout.stats(rig.millis(), mibOnA, 1000, 0),
                    new BalancerStatus(
                            rig.millis(),
                            enabled,
                            insideWindow,
                            roundSeconds,
                            (history + (faulty ? "xxx" : ""))
                                    .chars()
                                    .mapToObj(this::migration)
                                    .toList()));
        }
    }

    private BalancerStatus.Migration migration(int letter) {
        long atMillis = rig.millis() - 1000L * movedSecondsAgo;
        return switch (letter) {
            case 'r' -> Layout.moved(atMillis, 0, "a", "b");
            case 'l' -> Layout.moved(atMillis, 0, "b", "a");
            default -> new BalancerStatus.Migration(atMillis, Facts.ORDERS, Layout.key(0), "a", "b", true, 0);
        };
    }

    private String cause() {
        return rig.findings().stream().map(Diagnosis::culprit).collect(Collectors.joining());
    }

    @ParameterizedTest
    @CsvSource({
        "xx, ''",
        "xxx, failing",
        "xxxr, ''",
        "xxrxx, ''",
        "rxxx, failing",
        "rlr, ''",
        "rlrl, back_and_forth",
        "rrxx, ''"
    })
    void itReadsFailuresAndRoundTripsFromTheMigrations(String migrations, String cause) {
        history = migrations;
        healthy(20);
        assertThat(cause()).isEqualTo(cause);
    }

    @Test
    void itCountsTheFailures() {
        history = "xr";
        assertThat(fire().summary()).isEqualTo("shop.orders is not being balanced: its migrations keep failing.");
        assertThat(rig.evidence())
                .containsEntry("failures", "4")
                .containsEntry("excess_bytes", "1,000 MiB")
                .containsEntry("migration_bytes_per_second", "3.3 MiB/s");
        assertThat(rig.metric("recent_migration_failures", "shop", "orders")).hasValue(4);
    }

    @ParameterizedTest
    @CsvSource({
        "false, true, true, 10, off",
        "true, false, true, 10, off",
        "true, true, false, 10, outside_window",
        "true, true, true, 10, ''",
        "false, true, true, 0, ''",
        "false, true, true, 5, ''",
        "true, true, false, 5, ''"
    })
    void anIdleBalancerMattersOnceTheImbalanceHasGrownByAChunk(
            boolean on, boolean onHere, boolean inside, double growth, String cause) {
        enabled = on;
        layout.balancingEnabled = onHere;
        insideWindow = inside;
        mibPerPoll = growth;
        healthy(80);
        assertThat(cause()).isEqualTo(cause);
    }

    @ParameterizedTest
    @CsvSource({"false, true, off", "true, false, ''"})
    void slowGrowthCountsWhileTheBalancerIsOffButNotBetweenItsWindows(boolean on, boolean inside, String cause) {
        enabled = on;
        insideWindow = inside;
        mibPerPoll = 0.5;
        healthy(1100);
        assertThat(cause()).isEqualTo(cause);
    }

    @Test
    void growthUnderAnIdleBalancerOutlastsARestartAndEndsWhenItIsBackOn() {
        enabled = false;
        mibPerPoll = 10;
        healthy(80);
        mibPerPoll = 0;
        rig.restart();
        healthy(120);
        assertThat(cause()).isEqualTo("off");
        enabled = true;
        healthy(22);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @ParameterizedTest
    @CsvSource({"2000, 1800, ''", "2000, 1801, long_round", "1300, 1801, ''"})
    void aLongRoundMattersToAnUnevenCollection(double onA, double round, String cause) {
        mibOnA = onA;
        roundSeconds = round;
        healthy(20);
        assertThat(cause()).isEqualTo(cause);
    }

    @ParameterizedTest
    @CsvSource({
        "a, true, 0, r, 20, jumbo",
        "a, true, 0, xxx, 20, jumbo",
        "a, true, 0, xxxx, 20, failing",
        "a, true, 0, r, 19, ''",
        "a, true, 10, r, 20, ''",
        "a, false, 0, r, 20, ''",
        "b, true, 0, r, 20, ''"
    })
    void jumboChunksAreBlamedWhenNothingElseLeavesTheFullestShard(
            String shard, boolean on, double round, String migrations, int ago, String cause) {
        layout.flagged = List.of(Layout.chunk(0, 100, shard));
        enabled = on;
        roundSeconds = round;
        history = migrations;
        movedSecondsAgo = ago;
        healthy(35);
        assertThat(cause()).isEqualTo(cause);
    }

    @Test
    void aMomentBetweenRoundsIsNotBlamedOnAJumboChunk() {
        layout.flagged = List.of(Layout.chunk(0, 100, "a"));
        healthy(30);
        assertThat(rig.findings()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"2.4, ''", "2.7, too_slow"})
    void itIsOutrunWhenTheImbalanceGrowsByThreeChunksInTenMinutes(double growth, String cause) {
        history = "r";
        mibPerPoll = growth;
        healthy(700);
        assertThat(cause()).isEqualTo(cause);
    }

    @Test
    void afterARestartBeingOutrunIsUnknownUntilTenMinutesShowOtherwise() {
        history = "r";
        movedSecondsAgo = 50;
        mibPerPoll = 50;
        healthy(71);
        assertThat(rig.evidence())
                .containsEntry("cause", "too_slow")
                .containsEntry("ingest_bytes_per_second", "10 MiB/s")
                .containsEntry("migration_bytes_per_second", "2 MiB/s");
        rig.restart();
        mibPerPoll = 0;
        healthy(595);
        assertThat(cause()).isEqualTo("too_slow");
        assertThat(rig.status().unjudged().count()).isOne();
        healthy(22);
        assertThat(rig.findings()).isEmpty();
    }

    @Test
    void growthIsForgottenOnceTheCollectionIsEven() {
        enabled = false;
        mibOnA = 1310;
        healthy(10);
        mibOnA = 1000;
        healthy(10);
        mibOnA = 2000;
        healthy(40);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }
}
