package io.mongowatch.detect.write;

import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_KEY;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.detect.Facts;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.Answer;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Key;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Severity;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.Write;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArrayRewriteTest extends DetectorTable {
    private static final Key CART = Facts.key("{_id: 1}");
    private static final int LARGE = 256 * 1024;

    private Key key = CART;
    private String path = "cart.items";
    private int weight = 1;
    private int faultyBytes = LARGE;
    private Set<String> blobs = Set.of();

    ArrayRewriteTest() {
        super(ArrayRewrite::new, new Timing(16, 10, 11, 70, 76));
    }

    @Override
    protected void play(boolean faulty) {
        emit(List.of(write(faulty ? faultyBytes : 32 * 1024 - 1)));
    }

    /** An empty path stands for a replacement. */
    private Write write(int bytes) {
        return path.isEmpty()
                ? new Write(rig.millis(), Facts.ORDERS, Write.Op.REPLACE, key, weight, bytes, List.of(), "", 0)
                : Facts.update(rig.millis(), Facts.ORDERS, key, path, bytes, weight);
    }

    private void emit(List<Write> writes) {
        rig.emit(Facts.replicaSet("a"), Facts.batch(rig.millis(), "a", writes));
    }

    private void rewriteEvery(int interval, int seconds) {
        rig.run(seconds, () -> emit(rig.every(interval) ? List.of(write(LARGE)) : List.of()));
    }

    @Override
    protected Observation answer(Probe probe) {
        return new Answer.FieldSizes(
                (DocumentId) probe.subject(), Map.of("lines.all", 250_000.0, "title", 20.0), blobs);
    }

    @ParameterizedTest
    @CsvSource({"1, 256 KiB/s, no", "4, 1 MiB/s, yes"})
    void itNamesTheFieldAndWhatItCostsTheOplog(int sampledOneIn, String rate, String estimated) {
        weight = sampledOneIn;
        Diagnosis finding = fire();
        assertThat(finding.summary())
                .isEqualTo("Writes to shop.orders send the whole of cart each time: 256 KiB of oplog per write, " + rate
                        + " in all.");
        assertThat(finding.culprit()).isEqualTo("cart");
        assertThat(finding.get(DOCUMENT_KEY)).contains(CART);
        assertThat(rig.evidence())
                .containsEntry("field", "cart.items")
                .containsEntry("bytes_per_write", "256 KiB")
                .containsEntry("estimated", estimated);
        assertThat(rig.evidence().get("possible_causes")).contains("$pull");
        assertThat(rig.metric("rewrite_oplog_bytes_per_second", "shop", "orders"))
                .hasValue((double) write(LARGE).oplogBytes());
        assertThat(rig.asked(Probe.class)).hasSize(1);
    }

    @Test
    void forWholeDocumentsOneProbeNamesTheLargestField() {
        path = "";
        Diagnosis finding = fire();
        rig.emit(new Answer.FieldSizes(new DocumentId(Facts.ORDERS, Facts.key("{_id: 2}")), Map.of("other", 1e6)));
        faulty(1);
        assertThat(finding.summary()).startsWith("Writes to shop.orders send whole documents each time");
        assertThat(rig.evidence())
                .containsEntry("field", "lines.all")
                .containsEntry("possible_causes", "an ORM save, or replaceOne");
        assertThat(rig.asked(Probe.SizeFields.class))
                .containsExactly(new Probe.SizeFields(new DocumentId(Facts.ORDERS, CART)));
    }

    @Test
    void aWithheldKeyIsNeitherShownNorProbed() {
        path = "";
        key = Facts.key("{}");
        assertThat(fire().evidence()).doesNotContainKeys("document_key", "field");
        assertThat(rig.asked(Probe.class)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"29, 1", "30, 0"})
    void itTakesThreeInAMinute(int interval, int findings) {
        rewriteEvery(interval, 130);
        assertThat(rig.findings()).hasSize(findings);
    }

    @Test
    void oneAMinuteKeepsAFindingOpen() {
        fire();
        rewriteEvery(60, 240);
        assertThat(rig.findings()).hasSize(1);
    }

    @Test
    void twoOneOffJobsDoNotAddUp() {
        faulty(5);
        healthy(70);
        faulty(5);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @Test
    void aLargeNewElementIsNoRewrite() {
        path = "items.0";
        faulty(30);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @Test
    void eachTopLevelFieldHasItsOwnFinding() {
        rig.run(
                11,
                () -> emit(Stream.of("a.x", "a.y", "b")
                        .map(field -> Facts.update(rig.millis(), Facts.ORDERS, CART, field, LARGE, 1))
                        .toList()));
        assertThat(rig.findings()).extracting(Diagnosis::culprit).containsExactlyInAnyOrder("a", "b");
    }

    @Test
    void afterARestartItTakesAWholeMinuteToClear() {
        fire();
        rig.restart();
        healthy(73);
        assertThat(rig.findings()).hasSize(1);
        healthy(1);
        assertThat(rig.findings()).isEmpty();
    }

    @Test
    void skippedWritesDoNotCountAsAQuietMinute() {
        fire();
        rig.run(70, () -> {});
        rig.emit(new Gap("a", Gap.Reason.TOO_FAR_BEHIND));
        healthy(73);
        assertThat(rig.findings()).hasSize(1);
        healthy(1);
        assertThat(rig.findings()).isEmpty();
    }

    @Test
    void aDroppedCollectionEndsItsFinding() {
        fire();
        rig.emit(new CollectionGone(Facts.ORDERS));
        healthy(16);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @ParameterizedTest
    @CsvSource({"150000, 15, FIRING", "200000, 4, FIRING", "100000, 5, FINE", "32768, 16, FIRING", "32767, 100, FINE"})
    void smallerValuesAreJudgedByTheirSum(int bytes, int perSecond, CheckStatus.State state) {
        faultyBytes = bytes;
        weight = perSecond;
        faulty(90);
        assertThat(rig.state()).isEqualTo(state);
    }

    @ParameterizedTest
    @CsvSource({
        "cart.items, cart.items, INFO",
        "cart, cart.items, INFO",
        "cart.items, note, WARNING",
        "'', lines.all, INFO",
        "'', title, WARNING"
    })
    void aStringOrBinaryValueIsContextAlsoAfterARestart(String written, String blob, Severity severity) {
        path = written;
        blobs = Set.of(blob);
        assertThat(fire().severity()).isEqualTo(severity);
        rig.restart();
        faulty(1);
        assertThat(rig.finding().severity()).isEqualTo(severity);
    }

    @ParameterizedTest
    @CsvSource({"1, true", "10, false"})
    void itAlertsOnlyIfTheRewritesAddUp(int interval, boolean alerting) {
        rewriteEvery(interval, 700);
        assertThat(rig.snapshot().findings().get(0).alerting().on()).isEqualTo(alerting);
    }

    @Test
    void aOneOffJobAmongSmallerRewritesIsNoFinding() {
        faultyBytes = LARGE / 2;
        faulty(30);
        faultyBytes = LARGE;
        faulty(5);
        assertThat(rig.findings()).isEmpty();
    }
}
