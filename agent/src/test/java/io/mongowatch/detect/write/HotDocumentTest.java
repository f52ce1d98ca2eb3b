package io.mongowatch.detect.write;

import static io.mongowatch.detect.Facts.ORDERS;
import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_KEY;
import static io.mongowatch.finding.EvidenceKeys.ESTIMATED;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.detect.Facts;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Key;
import io.mongowatch.model.collection.WriteConflicts;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.Writer;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HotDocumentTest extends DetectorTable {
    private static final Key STOCK = Facts.key("{_id: 'stock'}");
    private static final Key COUNTER = Facts.key("{_id: 'total'}");

    private double conflicts = 1;
    private int commits;
    private int weight = 1;

    HotDocumentTest() {
        super(HotDocument::new, new Timing(16, 5, 45, 14, 45));
    }

    @Override
    protected void play(boolean faulty) {
        see(faulty ? 60 : 4, 2, 0);
    }

    private void see(double moreConflicts, int toCounter, int toOthers) {
        conflicts += moreConflicts;
        long at = rig.millis() - 1;
        Write commit = new Write(
                at, ORDERS, Write.Op.UPDATE, STOCK, 1, 8, List.of("left"), "left", 8, Writer.STREAMED_TRANSACTION, 0);
        rig.emit(
                Facts.batch(rig.millis(), "a", Collections.nCopies(commits, commit)),
                Facts.replicaSet("a"),
                Facts.batch(
                        rig.millis(),
                        "a",
                        IntStream.range(0, toCounter + toOthers)
                                .mapToObj(i -> Facts.update(
                                        at,
                                        ORDERS,
                                        i < toCounter ? COUNTER : Facts.key("{_id: " + (rig.second() * 1000 + i) + "}"),
                                        "sold",
                                        8,
                                        weight))
                                .toList()));
        if (rig.every(5)) {
            rig.emit(new WriteConflicts(rig.millis(), ORDERS, conflicts));
        }
    }

    @Test
    void itFindsTheDocumentAmongOrdinaryTraffic() {
        rig.run(50, () -> see(60, 2, 100));
        assertThat(rig.finding().summary())
                .isEqualTo("Writes to shop.orders meet 60 write conflicts a second, while 2 a second get through to its"
                        + " busiest document, in the field sold.");
        assertThat(rig.finding().get(DOCUMENT_KEY)).contains(COUNTER);
        assertThat(rig.metric("write_conflicts_per_second")).hasValue(60);
    }

    @ParameterizedTest
    @CsvSource({"1, false", "7, true"})
    void aRateSaysWhetherItComesFromASample(int oneIn, boolean estimated) {
        weight = oneIn;
        rig.run(50, () -> see(600, 2, 0));
        assertThat(rig.finding().get(ESTIMATED)).contains(estimated);
    }

    @Test
    void aBusyCounterOnWhichMostWritesGetThroughIsFine() {
        rig.run(90, () -> see(30, 200, 0));
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @Test
    void conflictsWithoutABusyDocumentBlameNone() {
        rig.run(90, () -> see(30, 0, 100));
        assertThat(rig.state()).isEqualTo(CheckStatus.State.PARTIAL);
    }

    @ParameterizedTest
    @CsvSource({"111, 50, 0", "145, 20, 0", "15, 2, 300"})
    void retriesOfPlainWritesAndScatteredConflictsAreNoFault(int moreConflicts, int toCounter, int toOthers) {
        rig.run(90, () -> see(moreConflicts, toCounter, toOthers));
        assertThat(rig.findings()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "55, 5, 0, 0, FIRING",
        "35, 25, 0, 0, FIRING",
        "55, 5, 0, 900, FIRING",
        "55, 5, 4, 0, FIRING",
        "15, 45, 0, 0, FINE",
        "111, 2, 50, 0, PARTIAL"
    })
    void transactionsAreReportedOnceMostOfThemFail(
            int moreConflicts, int committed, int toCounter, int toOthers, CheckStatus.State state) {
        commits = committed;
        rig.run(35, () -> see(moreConflicts, toCounter, toOthers));
        assertThat(rig.state()).isEqualTo(state);
        assertThat(rig.findings())
                .allSatisfy(finding -> assertThat(finding.get(DOCUMENT_KEY)).contains(STOCK));
    }

    @Test
    void conflictsThatComeInFitsOnABusyMachineAreFound() {
        rig.run(65, () -> {
            boolean stalled = rig.second() % 25 >= 10;
            commits = stalled ? 0 : 10;
            see(stalled ? 0 : 110, 0, 0);
        });
        assertThat(rig.finding().get(DOCUMENT_KEY)).contains(STOCK);
    }

    @Test
    void oneSpikeIsNoFault() {
        commits = 5;
        rig.run(90, () -> see(rig.second() == 30 ? 5000 : 0, 0, 0));
        assertThat(rig.findings()).isEmpty();
        assertThat(rig.ended()).isEmpty();
    }

    @Test
    void plainCountersThatTakeTurnsInTheLeadAreFine() {
        rig.run(90, () -> {
            List<Write> writes = IntStream.range(0, 150)
                    .mapToObj(i -> Facts.update(
                            rig.millis() - 1,
                            ORDERS,
                            Facts.key("{_id: " + (i / 50 + rig.second()) % 3 + "}"),
                            "n",
                            8,
                            1))
                    .toList();
            rig.emit(Facts.batch(rig.millis(), "a", writes));
            see(330, 0, 0);
        });
        assertThat(rig.ended()).isEmpty();
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }
}
