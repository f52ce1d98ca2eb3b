package io.mongowatch.detect.member;

import static io.mongowatch.model.Unit.GIB;
import static io.mongowatch.model.Unit.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.detect.Facts;
import io.mongowatch.detect.Rig;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Severity;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.member.DiskUse;
import io.mongowatch.model.member.Roster;
import io.mongowatch.model.member.Volumes;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntToDoubleFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DiskSpaceTest extends DetectorTable {
    private static final double TOTAL = 100.0 * GIB;
    private static final int HOUR = 3600;
    private static final int DAY = 24 * HOUR;

    private double used = 50.0 * GIB;
    private List<Volumes.Volume> secondary = List.of(new Volumes.Volume("", 0, TOTAL));

    DiskSpaceTest() {
        super(DiskSpace::new, new Timing(610, 0, 20, 10, 40));
    }

    /** The table's fault is a disk that is full. Forecasts take longer, and have their own tests. */
    @Override
    protected void play(boolean faulty) {
        if (rig.every(5)) {
            emit(TOTAL - (faulty ? 255 : 512) * MIB);
        }
    }

    private void emit(double usedBytes) {
        rig.emit(
                Facts.replicaSet("a"),
                new DiskUse(rig.millis(), new ShardId("a"), usedBytes, TOTAL),
                new Roster(new ShardId("a"), Set.of(Replies.SECONDARY), true),
                new Volumes(rig.millis(), Replies.SECONDARY, false, secondary, true));
    }

    /** Reads the disk every minute, and returns the gravest severity that was reported. */
    private Optional<Severity> fill(int seconds, IntToDoubleFunction bytesPerSecond) {
        List<Severity> seen = new ArrayList<>();
        rig.stride(60);
        for (int second = 0; second < seconds; second += 60) {
            used += 60 * bytesPerSecond.applyAsDouble(second);
            rig.run(60, () -> emit(used));
            rig.findings().forEach(finding -> seen.add(finding.severity()));
        }
        return seen.stream().sorted().findFirst();
    }

    @Test
    void aFullDiskIsCriticalAtOnce() {
        Diagnosis finding = fire();
        assertThat(finding.summary()).isEqualTo("The disk of a has 255 MiB free of 100 GiB.");
        assertThat(finding.severity()).isEqualTo(Severity.CRITICAL);
        assertThat(rig.metric("disk_free_bytes", "a")).hasValue(255.0 * MIB);
    }

    @Test
    void daysOfGrowthWarnDaysAheadAlsoAcrossARestart() {
        fill(DAY, second -> 4.0 * GIB / DAY);
        rig.restart();
        assertThat(fill(DAY + HOUR, second -> 4.0 * GIB / DAY)).contains(Severity.WARNING);
        assertThat(rig.finding().summary()).endsWith("at 49 KiB/s it is full in about 10.5 days.");
    }

    @ParameterizedTest
    @CsvSource({"20, 9,", "20, 12, CRITICAL", "5, 12,", "2, 125, CRITICAL", "1, 125, WARNING"})
    void aPaceCountsOnlyAsFarAheadAsItHasLasted(int mibPerSecond, int minutes, Severity severity) {
        used += mibPerSecond <= 2 ? 8.0 * GIB : 0;
        assertThat(fill(60 * minutes, second -> (double) mibPerSecond * MIB)).isEqualTo(Optional.ofNullable(severity));
    }

    @Test
    void oneStepMakesNoForecast() {
        assertThat(fill(DAY, second -> second == 5 * HOUR ? 45.0 * GIB / 60 : 0))
                .isEmpty();
    }

    @Test
    void aNightlyDumpThatIsDeletedAgainIsNoForecast() {
        IntToDoubleFunction dump =
                second -> second % DAY < 2 * HOUR ? 3.0 * MIB : second % DAY == 3 * HOUR ? -360.0 * MIB : 0;
        fill(DAY, dump);
        assertThat(fill(5 * DAY, dump)).isEmpty();
    }

    @Test
    void itSaysSoWhileThereIsNoForecast() {
        healthy(20);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.PARTIAL);
        assertThat(rig.status().reason()).contains("no forecast yet");
    }

    @ParameterizedTest
    @CsvSource({"5, PARTIAL", "0.01, FINE"})
    void aPaceThatWouldFillTheDiskIsNotFineBeforeItHasLasted(double mibPerSecond, CheckStatus.State state) {
        fill(20 * 60, second -> mibPerSecond * MIB);
        assertThat(rig.state()).isEqualTo(state);
    }

    @Test
    void aSecondarysFurtherVolumeIsForecastAndItsFindingWaitsForThatMember() {
        rig.stride(60);
        rig.run(15 * 60, () -> {
            secondary = List.of(secondary.get(0), new Volumes.Volume("shop", 20.0 * MIB * rig.second(), 40.0 * GIB));
            emit(used);
        });
        assertThat(rig.finding().summary())
                .startsWith("The disk of the database shop on a:2 in a has")
                .contains("full in about");
        assertThat(rig.finding().severity()).isEqualTo(Severity.CRITICAL);

        rig.lose(Volumes.class, Rig.Loss.FAILING);
        fill(HOUR, second -> 0);
        assertThat(rig.findings()).hasSize(1);
    }

    @Test
    void aSecondaryThatCannotBeReadIsNotCalledFineAndHoldsNoOtherFindingOpen() {
        rig.lose(Volumes.class, Rig.Loss.REFUSED);
        fire();
        healthy(40);
        assertThat(rig.findings()).isEmpty();
        assertThat(rig.state()).isEqualTo(CheckStatus.State.PARTIAL);
        assertThat(rig.status().reason()).startsWith("a:2: its disk is not known");
    }
}
