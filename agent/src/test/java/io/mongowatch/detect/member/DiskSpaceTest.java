package io.mongowatch.detect.member;

import static io.mongowatch.model.Unit.GIB;
import static io.mongowatch.model.Unit.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.detect.Facts;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.Severity;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.member.DiskUse;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.IntToDoubleFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DiskSpaceTest extends DetectorTable {
    private static final double TOTAL = 100.0 * GIB;
    private static final int HOUR = 3600;
    private static final int DAY = 24 * HOUR;

    private double used = 50.0 * GIB;

    DiskSpaceTest() {
        super(DiskSpace::new, new Timing(5, 0, 20, 10, 40));
    }

    /** The table's fault is a disk that is full. Forecasts take longer, and have their own tests. */
    @Override
    protected void play(boolean faulty) {
        if (rig.every(5)) {
            emit(TOTAL - (faulty ? 255 : 512) * MIB);
        }
    }

    private void emit(double usedBytes) {
        rig.emit(Facts.replicaSet("a"), new DiskUse(rig.millis(), new ShardId("a"), usedBytes, TOTAL));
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
}
