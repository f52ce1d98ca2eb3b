package io.mongowatch.detect.document;

import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_KEY;
import static io.mongowatch.finding.EvidenceKeys.SECONDS_TO_LIMIT;
import static io.mongowatch.model.Unit.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.detect.Facts;
import io.mongowatch.detect.Rig;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.Answer;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Point;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Severity;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.SweepPass;
import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.model.operation.RefusedWrites;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LargeDocumentTest extends DetectorTable {
    private static final DocumentId REPORT = new DocumentId(Facts.ORDERS, Facts.key("{_id: 1}"));

    private double sizeWhenFaulty = 8.0 * MIB;
    private double size = 8.0 * MIB - 1;
    private double collectionBytes = 100.0 * MIB;
    private boolean capped;
    private boolean catalogCut;
    private boolean sweeps = true;
    private int unreported;
    private String largest = "scan.pages";
    private List<String> smallFields = List.of("title");

    LargeDocumentTest() {
        super(LargeDocument::new, new Timing(36, 10, 35, 14, 28));
    }

    @Override
    protected void play(boolean faulty) {
        double wanted = faulty ? sizeWhenFaulty : 8.0 * MIB - 1;
        boolean changed = wanted != size;
        size = wanted;
        emit(changed ? List.of(write(Write.Op.REPLACE, REPORT)) : List.of());
    }

    private void emit(List<Write> writes) {
        rig.emit(Facts.batch(rig.millis(), "a", writes));
        if (rig.every(5)) {
            rig.emit(
                    Facts.replicaSet("a"),
                    new Catalog(Facts.catalog(Facts.ORDERS).collections(), catalogCut, true, Set.of(), Set.of()),
                    new CollectionStats(
                            rig.millis(),
                            Facts.ORDERS,
                            capped,
                            Map.of("a", Facts.part(collectionBytes, 100, Facts.NO_WORK))));
        }
        if (sweeps && rig.every(90)) {
            rig.emit(new Answer.DocumentSize(rig.millis(), REPORT, size), new SweepPass(Facts.ORDERS, unreported));
        }
    }

    private void idle(int seconds) {
        rig.run(seconds, () -> emit(List.of()));
    }

    private Write write(Write.Op op, DocumentId id) {
        return new Write(rig.millis(), id.namespace(), op, id.key(), 1, (int) size, List.of(), "", 0);
    }

    @Override
    protected Observation answer(Probe probe) {
        DocumentId id = (DocumentId) probe.subject();
        Map<String, Double> fields = new HashMap<>(Map.of(largest, size - 100));
        smallFields.forEach(name -> fields.put(name, 100.0));
        return probe instanceof Probe.SizeFields
                ? new Answer.FieldSizes(id, fields)
                : new Answer.DocumentSize(rig.millis(), id, size);
    }

    @ParameterizedTest
    @CsvSource({"8388608, WARNING, 8", "15728639, WARNING, 15", "15728640, CRITICAL, 15"})
    void itNamesTheDocumentAndItsLargestField(double bytes, Severity severity, int mib) {
        sizeWhenFaulty = bytes;
        Diagnosis finding = fire();
        assertThat(List.of(finding.severity(), finding.culprit())).containsExactly(severity, "scan");
        assertThat(finding.summary())
                .isEqualTo("A document in shop.orders takes " + mib
                        + " MiB of the 16 MiB allowed; its largest field is scan.");
        assertThat(finding.get(DOCUMENT_KEY)).contains(REPORT.key());
        assertThat(rig.evidence()).containsEntry("field", "scan.pages");
        assertThat(rig.metric("large_documents", "shop", "orders")).hasValue(1);
    }

    @Test
    void theSweepFindsADocumentThatNobodyWrites() {
        size = 9.0 * MIB;
        rig.lose(Probe.SizeFields.class, Rig.Loss.FAILING);
        idle(30);
        assertThat(rig.status().unjudged().subjects())
                .extracting(CheckStatus.Unjudged.Entry::reason)
                .containsExactly("large, but not watched for long enough to tell whether it grows");
        idle(2);
        assertThat(rig.finding().summary()).isEqualTo("A document in shop.orders takes 9 MiB of the 16 MiB allowed.");
    }

    @Test
    void aCollectionThatTheSweepHasNotReachedIsPartialAndNotBlind() {
        sweeps = false;
        healthy(120);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.PARTIAL);
        assertThat(rig.status().unjudged().subjects())
                .containsExactly(
                        new CheckStatus.Unjudged.Entry("shop.orders", CheckStatus.State.PARTIAL, "not reached yet"));
        rig.emit(new SweepPass(Facts.ORDERS, 0));
        healthy(1);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aPassDoesNotOutliveARestartOrItsCollection(boolean restart) {
        healthy(36);
        if (restart) {
            rig.restart();
        } else {
            rig.emit(new CollectionGone(Facts.ORDERS));
        }
        healthy(45);
        assertThat(rig.status().reason()).isEqualTo("shop.orders: not reached yet");
    }

    @ParameterizedTest
    @CsvSource({"8000000, false, FINE", "20000000, false, PARTIAL", "20000000, true, PARTIAL"})
    void onlyACollectionTooSmallForSuchADocumentNeedsNoSweep(double bytes, boolean isCapped, CheckStatus.State state) {
        sweeps = false;
        collectionBytes = bytes;
        capped = isCapped;
        healthy(36);
        assertThat(rig.state()).isEqualTo(state);
    }

    @ParameterizedTest
    @CsvSource({"8388608, false, too many to list", "8388607, true, past the limit on those polled"})
    void aCutListIsPartial(int leftOut, boolean cut, String reason) {
        unreported = leftOut;
        catalogCut = cut;
        healthy(36);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.PARTIAL);
        assertThat(rig.status().reason()).contains(reason);
    }

    @ParameterizedTest
    @CsvSource({
        "orders, '{_id: 2}', 8388608, INSERT, FIRING",
        "orders, '{_id: 2}', 8388607, INSERT, FINE",
        "orders, '{_id: 2}', 8388608, UPDATE, FIRING",
        "orders, {}, 8388608, INSERT, PARTIAL",
        "orders, {}, 8388607, INSERT, FINE",
        "fs.chunks, '{_id: 2}', 8388608, INSERT, FINE",
        "video.chunks, '{_id: 2}', 8388608, INSERT, FIRING"
    })
    void aWriteOfAWholeDocumentShowsItsSize(
            String collection, String key, double bytes, Write.Op op, CheckStatus.State state) {
        healthy(36);
        rig.emit(new CollectionStats(
                0, new Namespace("shop", "fs.chunks"), false, Map.of(), CollectionStats.Kind.GRIDFS_CHUNKS));
        size = bytes;
        rig.run(1, () -> emit(List.of(write(op, new DocumentId(new Namespace("shop", collection), Facts.key(key))))));
        idle(33);
        assertThat(rig.state()).isEqualTo(state);
    }

    @ParameterizedTest
    @CsvSource({
        "video.chunks, _id files_id n, FINE",
        "video.chunks, _id video n, FIRING",
        "orders, _id files_id n, FIRING"
    })
    void aChunkOfGridFsWithoutItsIndexIsKnownByItsFields(String collection, String others, CheckStatus.State state) {
        healthy(36);
        size = 9.0 * MIB;
        largest = "data";
        smallFields = List.of(others.split(" "));
        DocumentId id = new DocumentId(new Namespace("shop", collection), Facts.key("{_id: 2}"));
        rig.run(1, () -> emit(List.of(write(Write.Op.INSERT, id))));
        idle(33);
        assertThat(rig.state()).isEqualTo(state);
    }

    @Test
    void aPassVouchesForNothingWrittenWhileTheStreamIsAway() {
        healthy(36);
        sweeps = false;
        rig.lose(WriteBatch.class, Rig.Loss.BLIND);
        faulty(61);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.PARTIAL);
        assertThat(rig.status().reason()).isEqualTo("the cluster: recent writes have not been read");
    }

    @Test
    void aServerWithoutAStreamIsJudgedByTheSweep() {
        rig.lose(WriteBatch.class, Rig.Loss.SILENT);
        healthy(70);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @Test
    void aGrowingDocumentIsReportedIfNoOtherDetectorDoesSo() {
        healthy(36);
        rig.run(35, () -> {
            sizeWhenFaulty += 1000;
            play(true);
        });
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FIRING);
    }

    @Test
    void aSizeFromTheSweepIsMeasuredAgainBeforeItIsReported() {
        size = 30_000;
        sweeps = false;
        rig.emit(new Answer.DocumentSize(rig.millis(), REPORT, 15.5 * MIB, true));
        idle(60);
        assertThat(rig.asked(Probe.SizeDocument.class)).hasSize(1);
        assertThat(rig.findings()).isEmpty();
        assertThat(rig.ended()).isEmpty();
    }

    @Test
    void aDocumentWhoseSizeWandersIsNotTakenForAGrowingOne() {
        healthy(36);
        rig.run(70, () -> {
            sizeWhenFaulty = 15.0 * MIB + Math.floorDiv(rig.second(), 12) % 2 * 100 + rig.second() % 2;
            play(true);
        });
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FIRING);
    }

    @Test
    void anIdleDocumentIsMeasuredEveryTenMinutesAndItsFieldsOnce() {
        fire();
        sweeps = false;
        int sizes = rig.asked(Probe.SizeDocument.class).size();
        idle(590);
        assertThat(rig.asked(Probe.SizeDocument.class)).hasSize(sizes);
        idle(20);
        assertThat(rig.asked(Probe.SizeDocument.class)).hasSize(sizes + 1);
        assertThat(rig.asked(Probe.SizeFields.class)).hasSize(1);
    }

    @Test
    void fourDocumentsAreMeasuredInARound() {
        size = 9.0 * MIB;
        sweeps = false;
        rig.run(
                1,
                () -> emit(IntStream.range(0, 5)
                        .mapToObj(id ->
                                write(Write.Op.INSERT, new DocumentId(Facts.ORDERS, Facts.key("{_id: " + id + "}"))))
                        .toList()));
        idle(1);
        assertThat(rig.asked(Probe.class)).hasSize(4);
        idle(1);
        assertThat(rig.metric("large_documents", "shop", "orders")).hasValue(5);
    }

    @Test
    void aWrittenDocumentThatCannotBeMeasuredKeepsItsFinding() {
        fire();
        sweeps = false;
        rig.lose(Probe.SizeDocument.class, Rig.Loss.FAILING);
        healthy(120);
        assertThat(rig.findings()).hasSize(1);
        assertThat(rig.status().isBlind()).isTrue();
    }

    @Test
    void aRestartMeasuresTheDocumentAndItsFieldsAgain() {
        fire();
        sweeps = false;
        int sizes = rig.asked(Probe.SizeDocument.class).size();
        rig.restart();
        idle(5);
        assertThat(rig.finding().culprit()).isEqualTo("scan");
        assertThat(rig.asked(Probe.SizeDocument.class)).hasSize(sizes + 1);
        assertThat(rig.asked(Probe.SizeFields.class)).hasSize(2);
    }

    @Test
    void theFieldThatWasLastWrittenIsNotTakenForTheLargest() {
        size = 9.0 * MIB;
        rig.emit(new TrackedDocument(
                Facts.ORDERS, REPORT.key(), "a", "views", List.of(new Point(rig.millis(), size)), 0));
        idle(40);
        assertThat(rig.finding().culprit()).isEqualTo("scan");
    }

    @ParameterizedTest
    @CsvSource({"14, scan", "9, notes"})
    void theLargestFieldIsSoughtAgainWhenMuchOfTheDocumentHasGone(int mib, String culprit) {
        sizeWhenFaulty = 15.0 * MIB;
        fire();
        largest = "notes";
        size = (double) mib * MIB;
        emit(List.of(write(Write.Op.UPDATE, REPORT)));
        idle(20);
        assertThat(rig.finding().culprit()).isEqualTo(culprit);
    }

    @Test
    void aDroppedCollectionEndsItsFinding() {
        fire();
        rig.emit(new CollectionGone(Facts.ORDERS));
        idle(16);
        assertThat(rig.findings()).isEmpty();
    }

    @Test
    void aDocumentWithAFindingIsNotForgottenAmongOthersOfItsSize() {
        Diagnosis finding = fire();
        sweeps = false;
        IntStream.range(10, 1510)
                .forEach(id -> rig.emit(new Answer.DocumentSize(
                        rig.millis(), new DocumentId(Facts.ORDERS, Facts.key("{_id: " + id + "}")), size)));
        idle(20);
        assertThat(rig.findings()).extracting(Diagnosis::id).containsExactly(finding.id());
        assertThat(rig.snapshot().resolved()).isEmpty();
    }

    @Test
    void refusedWritesAreUnknownUntilTheirDocumentIsFoundAndAreThenCounted() {
        healthy(40);
        rig.emit(new RefusedWrites("a", 3, rig.millis(), rig.millis()));
        healthy(5);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.PARTIAL);
        assertThat(rig.asked(Probe.SampleOperations.class)).isNotEmpty();

        size = 16.0 * MIB;
        rig.emit(
                new Answer.DocumentSize(rig.millis(), REPORT, size),
                new RefusedWrites("a", 4, rig.millis(), rig.millis()));
        idle(35);
        assertThat(rig.finding().severity()).isEqualTo(Severity.CRITICAL);
        assertThat(rig.finding().summary())
                .endsWith("Writes are failing: a has refused at least 7 at the size limit in 40 s.");
        assertThat(rig.finding().get(SECONDS_TO_LIMIT)).contains(0.0);
        idle(145);
        assertThat(rig.finding().summary()).contains("Writes failed until 3 minutes ago");
    }
}
