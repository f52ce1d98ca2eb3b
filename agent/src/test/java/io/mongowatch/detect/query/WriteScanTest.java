package io.mongowatch.detect.query;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.detect.Facts;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.collection.Work;
import io.mongowatch.model.operation.Operations;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.model.sharding.BalancerStatus;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class WriteScanTest extends DetectorTable {
    private double examinedWhenHealthy = 79;
    private double examinedWhenFaulty = 100;
    private double writesPerSecond = 10;
    private double changedPerSecond = 10;
    private double readsPerSecond;
    private double readShare;
    private double commandShare;
    private boolean scanning = true;
    private boolean reportsCursors = true;
    private double examined;
    private double scans;
    private double orphans;
    private String host = "a:1";
    private int behindSeconds;
    private CollectionStats last;

    WriteScanTest() {
        super(WriteScan::new, new Timing(31, 10, 15, 14, 35));
    }

    @Override
    protected void play(boolean faulty) {
        int second = rig.second();
        rig.emit(new TopShapes(List.of()));
        examined += writesPerSecond * (faulty ? examinedWhenFaulty : examinedWhenHealthy);
        scans += faulty && scanning ? writesPerSecond : 0;
        int changed = (int) (second * changedPerSecond) - (int) ((second - 1) * changedPerSecond);
        long through = rig.millis() - behindSeconds * 1000L;
        rig.emit(Facts.batch(
                through,
                "a",
                changed == 0
                        ? List.of()
                        : List.of(Facts.update(through - 1, Facts.ORDERS, Facts.key("{_id: 1}"), "n", 8, changed))));
        if (rig.every(5)) {
            Work work = new Work(
                    second * readsPerSecond,
                    second * writesPerSecond,
                    second * readShare,
                    second * commandShare,
                    reportsCursors ? Optional.of(new Work.Cursors(examined, 0, 0, scans)) : Optional.empty());
            CollectionStats stats = new CollectionStats(
                    rig.millis(),
                    Facts.ORDERS,
                    false,
                    Map.of("a", new CollectionStats.Part(host, 1e9, 1e6, orphans, work, Optional.empty())));
            rig.emit(Facts.replicaSet("a"), stats);
            CollectionWork.between(last, stats).ifPresent(rig::emit);
            last = stats;
        }
    }

    @ParameterizedTest
    @CsvSource({"true, by scanning the collection, yes", "false, because its index covers only part of the filter, no"})
    void itTellsAScanFromAPartialIndex(boolean scansCollection, String reason, String flag) {
        scanning = scansCollection;
        Diagnosis finding = fire();
        assertThat(finding.summary())
                .isEqualTo("Each write to shop.orders examines about 100 documents, " + reason + ".");
        assertThat(finding.culprit()).isEmpty();
        assertThat(rig.evidence()).containsEntry("writes_per_second", "10/s").containsEntry("collection_scan", flag);
        assertThat(rig.metric("examined_per_write", "shop", "orders")).hasValue(100);
    }

    @Override
    protected Observation answer(Probe probe) {
        return null;
    }

    @Test
    void workersThatPollAndMatchNothingAreNamedWithTheirIndex() {
        ScannedCollection queue = new ScannedCollection(rig);
        rig.run(40, () -> queue.second(0, 5, 55_010, 5, queue.caught(ScannedCollection.POLL, Plan.COLLECTION_SCAN, 2)));
        assertThat(rig.finding().summary())
                .isEqualTo("Writes to shop.orders examine about 11,000 documents each, by scanning the collection; the"
                        + " worst is findAndModify {state: ?} from api.");
        assertThat(rig.evidence()).containsEntry("suggested_index", "{\"state\": 1}");
    }

    @Test
    void scanningReadsAndKeyedWritesBesideThemDoNotSpoilTheFigure() {
        ScannedCollection busy = new ScannedCollection(rig);
        rig.run(
                40,
                () -> busy.second(
                        2,
                        504,
                        61_012,
                        6,
                        busy.caught(ScannedCollection.READ, Plan.COLLECTION_SCAN, 2),
                        busy.caught(ScannedCollection.POLL, Plan.COLLECTION_SCAN, 4)));
        assertThat(rig.metric("examined_per_write", "shop", "orders")).hasValue(10_000);
        assertThat(rig.finding().culprit()).isEqualTo("api");
        assertThat(rig.evidence()).containsEntry("collection_scan", "yes");
    }

    @ParameterizedTest
    @CsvSource({"4, 1, 1", "2, 1, 0", "4, 100000, 0"})
    void slowAndRareScansCountIfTheyRecurAndMatchLittle(int writes, int matched, int findings) {
        ScannedCollection large = new ScannedCollection(rig);
        rig.run(
                40,
                () -> large.second(
                        0,
                        1 / 30.0,
                        1e5,
                        1 / 30.0,
                        large.logged(ScannedCollection.POLL, Plan.COLLECTION_SCAN, writes, 3e6, matched)));
        assertThat(rig.findings()).hasSize(findings);
    }

    @ParameterizedTest
    @CsvSource({"25, yes", "24,", "0, no"})
    void aCauseIsNamedOnlyIfTheCountOfScansProvesIt(int scansInAPoll, String collectionScan) {
        scanning = false;
        rig.run(31, () -> {
            scans += rig.every(5) ? scansInAPoll : 0;
            play(true);
        });
        assertThat(rig.evidence().get("collection_scan")).isEqualTo(collectionScan);
    }

    @Test
    void theCauseDoesNotChangeAsTheFaultEnds() {
        fire();
        healthy(30);
        assertThat(rig.snapshot().resolved())
                .extracting(finding -> finding.diagnosis().get(Scans.COLLECTION_SCAN))
                .containsExactly(Optional.of(true));
    }

    @ParameterizedTest
    @CsvSource({
        "99, 10, 10, FINE",
        "100, 2, 2, FIRING",
        "100, 1.8, 1.8, FINE",
        "1000, 10, 100, FIRING",
        "1000, 10, 101, FINE",
        "100, 10, 0.2, FIRING"
    })
    void itJudgesBusyCollectionsByEachWriteOrEachDocumentChanged(
            double perWrite, double writes, double changed, CheckStatus.State state) {
        examinedWhenFaulty = perWrite;
        writesPerSecond = writes;
        changedPerSecond = changed;
        faulty(41);
        assertThat(rig.state()).isEqualTo(state);
    }

    @ParameterizedTest
    @CsvSource({
        "true, 0, 0, 0, 1000000",
        "true, 1000, 0, 0, 999800",
        "true, 1000, 0.27, 0, 899800",
        "true, 1000, 0.52, 0, 0",
        "false, 1000, 0.52, 0, 924800",
        "true, 0, 0, 0.5, 800000",
        "true, 1000, 3, 0, 0",
        "true, 0.2, 3, 0, 960000"
    })
    void readsAndCommandsAreCreditedWithAllThatTheyCouldHaveExaminedAndAVagueFigureIsLeftOut(
            boolean scansCollection, double reads, double reading, double commanding, double expected) {
        examinedWhenFaulty = 1e6;
        scanning = scansCollection;
        readsPerSecond = reads;
        readShare = reading;
        commandShare = commanding;
        faulty(31);
        assertThat(rig.metric("examined_per_write", "shop", "orders").stream().map(Math::rint))
                .containsExactlyElementsOf(expected > 0 ? List.of(expected) : List.of());
    }

    @ParameterizedTest
    @CsvSource({"0.5, 1", "5, 0"})
    void aSlowPollOfItsOwnDoesNotEndAFindingButOtherReadersCan(double reads, int findings) {
        readsPerSecond = reads;
        examinedWhenFaulty = 300;
        fire();
        readShare = 0.01;
        faulty(90);
        assertThat(rig.findings()).hasSize(findings);
    }

    @Test
    void itStaysDownToFourFifthsOfTheThreshold() {
        fire();
        examinedWhenHealthy = 80;
        healthy(60);
        assertThat(rig.evidence()).containsEntry("examined_per_write", "80");
    }

    @ParameterizedTest
    @CsvSource({"aggregate, 1, PARTIAL", "aggregate, 0.9, FIRING", "update, 9, FIRING", "remove, 9, FIRING"})
    void aLongCommandSpoilsItsIntervals(String op, double seconds, CheckStatus.State state) {
        rig.run(41, () -> {
            play(true);
            rig.emit(new Operations(
                    rig.millis(),
                    List.of(new Operations.Operation(Facts.ORDERS, op, false, "a:7", "app", seconds)),
                    false));
        });
        assertThat(rig.state()).isEqualTo(state);
    }

    @Test
    void aMigrationSpoilsTheIntervalsUpToFiveSecondsAfterIt() {
        faulty(11);
        rig.emit(new BalancerStatus(
                rig.millis(),
                true,
                true,
                0,
                List.of(new BalancerStatus.Migration(
                        rig.millis(), Facts.ORDERS, Facts.key("{_id: 1}"), "a", "b", false, 1e6))));
        faulty(19);
        assertThat(rig.findings()).isEmpty();
        faulty(1);
        assertThat(rig.findings()).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"orphans", "lag", "elections"})
    void withoutUndisturbedPollsItIsPartial(String disturbance) {
        rig.run(41, () -> {
            switch (disturbance) {
                case "orphans" -> orphans++;
                case "lag" -> behindSeconds = 16;
                default -> host = "a:" + rig.second();
            }
            play(true);
        });
        assertThat(rig.state()).isEqualTo(CheckStatus.State.PARTIAL);
        assertThat(rig.status().reason()).contains("undisturbed polls");
    }

    @Test
    void aFindingOutlastsALongDisturbance() {
        fire();
        rig.run(200, () -> {
            orphans++;
            play(false);
        });
        assertThat(rig.findings()).hasSize(1);
        assertThat(rig.status().unjudged().count()).isOne();
    }

    @ParameterizedTest
    @CsvSource({"10, BLIND", "0.5, BLIND", "0.4, FINE"})
    void withoutTheEnginesCountersABusyCollectionIsBlind(double writes, CheckStatus.State state) {
        reportsCursors = false;
        writesPerSecond = writes;
        changedPerSecond = writes;
        faulty(40);
        assertThat(rig.state()).isEqualTo(state);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aCollectionThatIsDroppedOrNoLongerWrittenClears(boolean dropped) {
        fire();
        if (dropped) {
            rig.emit(new CollectionGone(Facts.ORDERS));
        }
        rig.run(dropped ? 16 : 81, () -> rig.emit(Facts.batch(rig.millis(), "a", List.of())));
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }
}
