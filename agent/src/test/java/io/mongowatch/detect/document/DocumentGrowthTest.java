package io.mongowatch.detect.document;

import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_KEY;
import static io.mongowatch.model.Unit.KIB;
import static io.mongowatch.model.Unit.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.detect.Facts;
import io.mongowatch.detect.Rig;
import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.Answer;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Key;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Severity;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.write.Write;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class DocumentGrowthTest extends DetectorTable {
    private static final DocumentId CHAT = new DocumentId(Facts.ORDERS, Facts.key("{_id: 1}"));

    private double size = 2.0 * MIB;
    private int growth = 1024;
    private boolean answers = true;
    private int elements = 100;
    private String written = "chat.messages";
    private String measured = written;
    private boolean writtenWhenHealthy = true;

    DocumentGrowthTest() {
        super(DocumentGrowth::new, new Timing(34, 17, 25, 25, 50));
    }

    @Override
    protected void play(boolean faulty) {
        if (faulty) {
            size += growth;
            emit(update(CHAT.key(), written + "." + elements++, growth));
        } else if (writtenWhenHealthy) {
            emit(new Write(rig.millis(), Facts.ORDERS, Write.Op.REPLACE, CHAT.key(), 1, (int) size, List.of(), "", 0));
        } else {
            emit();
        }
    }

    private void emit(Write... writes) {
        rig.emit(Facts.replicaSet("a"), Facts.batch(rig.millis(), "a", List.of(writes)));
    }

    private Write update(Key key, String path, int bytes) {
        return Facts.update(rig.millis(), Facts.ORDERS, key, path, bytes, 1);
    }

    @Override
    protected Observation answer(Probe probe) {
        if (!answers) {
            return null;
        }
        DocumentId id = (DocumentId) probe.subject();
        return probe instanceof Probe.SizeFields
                ? new Answer.FieldSizes(id, Map.of(measured, size - 100, "title", 100.0))
                : new Answer.DocumentSize(rig.millis(), id, id.equals(CHAT) ? size : 500);
    }

    private int measurements() {
        return rig.asked(Probe.SizeDocument.class).size();
    }

    @Test
    void itNamesTheDocumentTheFieldAndTheTimeLeft() {
        Diagnosis finding = fire();
        assertThat(finding.summary())
                .isEqualTo("A document of 2 MiB in shop.orders reaches 16 MiB in about 4 hours;"
                        + " the field chat is growing.");
        assertThat(List.of(finding.shard(), finding.culprit(), finding.headline()))
                .containsExactly("a", "chat", "seconds_to_limit");
        assertThat(finding.get(DOCUMENT_KEY)).contains(CHAT.key());
        assertThat(rig.evidence())
                .containsEntry("field", "chat.messages")
                .containsEntry("growth_bytes_per_second", "1 KiB/s");
        assertThat(rig.metric("document_growth_bytes_per_second", "shop", "orders"))
                .hasValue(1024);
        assertThat(rig.metric("document_size_bytes", "shop", "orders").orElseThrow())
                .isBetween(size - 3 * growth, size);
        assertThat(rig.snapshot().documents())
                .extracting(Snapshot.DocumentRow::field)
                .containsExactly("chat.messages");
    }

    @ParameterizedTest
    @CsvSource({"640, WARNING", "680, CRITICAL"})
    void itIsCriticalWithinSixHoursOfTheLimit(int bytesPerSecond, Severity severity) {
        growth = bytesPerSecond;
        fire();
        faulty(600);
        assertThat(rig.finding().severity()).isEqualTo(severity);
    }

    @ParameterizedTest
    @CsvSource({
        "inbox.alice_smith, inbox.alice_smith, inbox",
        "posts.1.comments, posts.1.comments, posts",
        "alice@example, alice@example, ''",
        "alice_smith, $$ROOT.alice_smith, ''"
    })
    void onlyTheEvidenceHoldsWhatMayBeAKey(String path, String exact, String said) {
        written = path;
        measured = exact;
        Diagnosis finding = fire();
        assertThat(finding.culprit()).isEqualTo(said);
        assertThat(finding.summary()).endsWith(said.isEmpty() ? "hours." : "the field " + said + " is growing.");
        assertThat(rig.evidence()).containsEntry("field", exact);
    }

    @ParameterizedTest
    @CsvSource({"960, FINE", "1024, FIRING"})
    void growthUnderTheFloorIsNotReported(int kib, CheckStatus.State state) {
        size = (double) kib * KIB;
        healthy(34);
        faulty(40);
        assertThat(rig.state()).isEqualTo(state);
    }

    @Test
    void aDocumentNeverSeenBeforeIsFoundByItsUpdates() {
        writtenWhenHealthy = false;
        healthy(34);
        faulty(15);
        assertThat(rig.status().reason()).contains("not measured for long enough");
        faulty(13);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FIRING);
    }

    @ParameterizedTest
    @EnumSource(names = {"FAILING", "REFUSED", "SILENT"})
    void whileItsProbesFailTheFindingStaysAndTheDocumentIsUnjudged(Rig.Loss loss) {
        fire();
        rig.lose(Probe.SizeDocument.class, loss);
        faulty(70);
        healthy(10);
        assertThat(rig.findings()).hasSize(1);
        assertThat(rig.status().unjudged().subjects()).singleElement().satisfies(entry -> {
            assertThat(entry.subject()).isEqualTo("a document in shop.orders");
            assertThat(entry.reason()).startsWith("its probe failed");
        });
        rig.regain(Probe.SizeDocument.class);
        // The time without measurements counts as a pause between batches, and twice that must pass.
        healthy(420);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @ParameterizedTest
    @ValueSource(ints = {1000, 2048})
    void aDocumentAtRestIsUnknownOnceItsWritesGoUnmeasured(int kib) {
        size = (double) kib * KIB;
        healthy(40);
        answers = false;
        faulty(16);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
        faulty(5);
        assertThat(rig.status().reason()).isEqualTo("a document in shop.orders: written, and not measured since");
    }

    @Test
    void aWriteToAnIdleDocumentRaisesNoDoubtWhileProbesAnswer() {
        healthy(34);
        writtenWhenHealthy = false;
        healthy(60);
        writtenWhenHealthy = true;
        healthy(1);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @Test
    void aFailingProbeOfFieldsCostsNoVerdict() {
        rig.lose(Probe.SizeFields.class, Rig.Loss.FAILING);
        assertThat(fire().culprit()).isEqualTo("chat");
        assertThat(rig.evidence()).containsEntry("field", "chat.messages");
        assertThat(rig.status().unjudged().count()).isZero();
    }

    @Test
    void aDocumentThatIsReplacedWholeHasItsFieldNamedByAProbe() {
        healthy(34);
        rig.run(25, () -> {
            size += growth;
            play(false);
        });
        assertThat(rig.evidence()).containsEntry("field", "chat.messages");
    }

    @ParameterizedTest
    @CsvSource({"true, true, 25, 1", "false, true, 17, 0", "false, false, 0, 0"})
    void theQuieterADocumentIsTheLessItIsMeasured(boolean grows, boolean rewritten, int sizes, int fields) {
        healthy(70);
        writtenWhenHealthy = rewritten;
        healthy(10);
        int before = measurements();
        rig.run(120, () -> play(grows));
        assertThat(measurements() - before).isEqualTo(sizes);
        assertThat(rig.asked(Probe.SizeFields.class)).hasSize(fields);
    }

    @Test
    void aDocumentThatIsNoLongerWrittenClearsByTheStreamAlone() {
        fire();
        writtenWhenHealthy = false;
        healthy(50);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @Test
    void aDeletedDocumentClearsAndIsNoLongerFollowed() {
        fire();
        size = 0;
        rig.run(
                1,
                () -> emit(new Write(rig.millis(), Facts.ORDERS, Write.Op.DELETE, CHAT.key(), 1, 0, List.of(), "", 0)));
        rig.run(23, this::emit);
        assertThat(rig.findings()).isEmpty();
        assertThat(rig.metric("document_size_bytes", "shop", "orders")).isEmpty();
    }

    @Test
    void aDroppedCollectionEndsItsFinding() {
        fire();
        rig.emit(new CollectionGone(Facts.ORDERS));
        rig.run(16, this::emit);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @Test
    void aCollectionMadeAnewHasItsSmallDocumentsMeasuredAgain() {
        size = 500;
        faulty(36);
        assertThat(measurements()).isOne();
        rig.emit(new CollectionGone(Facts.ORDERS));
        size = 2.0 * MIB;
        faulty(28);
        assertThat(rig.findings()).hasSize(1);
    }

    @Test
    void aRestartKeepsTheMeasurementsAndTheField() {
        fire();
        rig.restart();
        rig.lose(Probe.SizeDocument.class, Rig.Loss.FAILING);
        rig.run(1, this::emit);
        assertThat(rig.snapshot().documents())
                .extracting(Snapshot.DocumentRow::field, Snapshot.DocumentRow::growthBytesPerSecond)
                .containsExactly(tuple("chat.messages", 1024.0));
        assertThat(rig.finding().shard()).isEqualTo("a");
    }

    @Test
    void suspectsThatWaitTheirTurnLeaveTheirCollectionPartial() {
        rig.run(36, this::emit);
        rig.run(
                1,
                () -> emit(IntStream.range(10, 19)
                        .mapToObj(id -> update(Facts.key("{_id: " + id + "}"), "blob", 600_000))
                        .toArray(Write[]::new)));
        assertThat(rig.status().reason()).isEqualTo("shop.orders: some updated documents have not been measured yet");
        rig.run(1, this::emit);
        assertThat(measurements()).isEqualTo(4);
        rig.run(2, this::emit);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
        assertThat(rig.metric("document_size_bytes", "shop", "orders")).isEmpty();
    }

    @Test
    void aDocumentWhoseKeyWasWithheldLeavesItsCollectionPartial() {
        rig.run(36, () -> emit(update(Facts.key("{}"), "n", 8)));
        assertThat(rig.status().reason()).isEqualTo("shop.orders: documents with keys over 4 KiB are not followed");
        assertThat(measurements()).isZero();
    }

    @ParameterizedTest
    @EnumSource(names = {"INSERT", "DELETE"})
    void insertsAndDeletesMakeNoSuspect(Write.Op op) {
        rig.run(10, () -> emit(new Write(rig.millis(), Facts.ORDERS, op, CHAT.key(), 1, 600_000, List.of(), "", 0)));
        assertThat(measurements()).isZero();
    }

    private void sweepFinds(int firstId, int count) {
        IntStream.range(firstId, firstId + count)
                .forEach(id -> rig.emit(new Answer.DocumentSize(
                        rig.millis(), new DocumentId(Facts.ORDERS, Facts.key("{_id: " + id + "}")), size)));
    }

    @ParameterizedTest
    @CsvSource({"256, true", "255, false"})
    void aFollowedDocumentIsKeptDownToAQuarterOfTheFloor(int kib, boolean kept) {
        healthy(10);
        size = (double) kib * KIB;
        healthy(5);
        assertThat(rig.metric("document_size_bytes", "shop", "orders").isPresent())
                .isEqualTo(kept);
    }

    @Test
    void fourFollowedDocumentsAreMeasuredInARound() {
        sweepFinds(10, 6);
        rig.run(
                4,
                () -> emit(IntStream.range(10, 16)
                        .mapToObj(id -> update(Facts.key("{_id: " + id + "}"), "n", 8))
                        .toArray(Write[]::new)));
        assertThat(measurements()).isEqualTo(4);
    }

    @Test
    void documentsAtRestMakeRoomBeforeAGrowingOne() {
        fire();
        rig.run(6, () -> {
            sweepFinds(300 * rig.second(), 300);
            play(true);
        });
        assertThat(rig.snapshot().documents().get(0).growthBytesPerSecond()).isEqualTo(1024);
    }

    @Test
    void aDocumentWithAFindingIsNotForgottenAmongLargerOnes() {
        Diagnosis finding = fire();
        IntStream.range(10, 1500)
                .forEach(id -> rig.emit(new Answer.DocumentSize(
                        rig.millis(), new DocumentId(Facts.ORDERS, Facts.key("{_id: " + id + "}")), 9.0 * MIB)));
        faulty(40);
        assertThat(rig.finding().id()).isEqualTo(finding.id());
        assertThat(rig.metric("document_growth_bytes_per_second", "shop", "orders"))
                .hasValue(1024);
        assertThat(rig.status().unjudged().subjects())
                .extracting(CheckStatus.Unjudged.Entry::reason)
                .contains("more large documents than can be followed");
    }
}
