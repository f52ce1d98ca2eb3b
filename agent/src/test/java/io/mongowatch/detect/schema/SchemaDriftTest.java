package io.mongowatch.detect.schema;

import static io.mongowatch.model.Unit.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.detect.Facts;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Severity;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.ShapeSample;
import io.mongowatch.model.collection.ValidatorSample;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SchemaDriftTest extends DetectorTable {
    private Map<String, Map<String, Integer>> typesWhenHealthy = Map.of("price", Map.of("int", 1000));
    private Map<String, Map<String, Integer>> typesWhenFaulty = Map.of("price", Map.of("int", 997, "string", 3));
    private Map<String, Integer> versions = Map.of();
    private double documents = 5000;
    private Map<String, List<Map<String, Integer>>> byVersion = Map.of();

    SchemaDriftTest() {
        super(SchemaDrift::new, new Timing(25, 0, 45, 10, 61));
    }

    @Override
    protected void play(boolean faulty) {
        if (rig.every(5)) {
            rig.emit(
                    Facts.replicaSet("a"),
                    Facts.catalog(Facts.ORDERS),
                    new CollectionStats(
                            rig.millis(), Facts.ORDERS, false, Map.of("a", Facts.part(MIB, documents, Facts.NO_WORK))));
        }
        if (rig.every(45) && documents >= 100) {
            rig.emit(new ShapeSample(
                    rig.millis(),
                    Facts.ORDERS,
                    1000,
                    faulty ? typesWhenFaulty : typesWhenHealthy,
                    versions.isEmpty() ? "" : "schema_version",
                    versions,
                    Set.of(),
                    byVersion));
        }
    }

    @ParameterizedTest
    @CsvSource({
        "int, string, 2, FINE",
        "int, string, 3, FIRING",
        "int, long, 100, FINE",
        "string, null, 100, FINE",
        "string, undefined, 100, FINE",
        "int, double, 200, FIRING",
        "int, double, 201, FINE",
        "double, int, 10, FINE",
        "decimal, double, 10, FIRING",
        "double, string, 400, FIRING"
    })
    void threeDocumentsOfAnotherTypeAreDriftUnlessTheMixIsByDesign(
            String usual, String other, int hits, CheckStatus.State state) {
        typesWhenFaulty = Map.of("price", Map.of(usual, 1000 - hits, other, hits));
        faulty(25);
        assertThat(rig.state()).isEqualTo(state);
    }

    @ParameterizedTest
    @CsvSource({"0.003, FIRING", "0.004, FINE"})
    void theShareMustReachTheThreshold(double share, CheckStatus.State state) {
        rig.set("min_share", share);
        healthy(25);
        faulty(25);
        assertThat(rig.state()).isEqualTo(state);
    }

    @ParameterizedTest
    @CsvSource({"price, price", "price.net, a field under price"})
    void theSummaryNamesOnlyTheTopOfThePath(String path, String named) {
        typesWhenFaulty = Map.of(path, Map.of("int", 900, "string", 100));
        Diagnosis finding = fire();
        assertThat(finding.summary()).isEqualTo("In about 10% of shop.orders, " + named + " is not the usual integer.");
        assertThat(List.of(finding.severity(), finding.culprit())).containsExactly(Severity.WARNING, "price");
        assertThat(rig.evidence())
                .isEqualTo(Map.of(
                        "field",
                        path,
                        "share",
                        "10%",
                        "share_by_type",
                        "integer: 90%, string: 10%",
                        "sample_size",
                        "1,000"));
        assertThat(rig.metric("type_drift_ratio", "shop", "orders")).hasValue(0.1);
    }

    @Test
    void oneOddDocumentKeepsAFinding() {
        fire();
        typesWhenHealthy = Map.of("price", Map.of("int", 999, "string", 1));
        healthy(120);
        assertThat(rig.evidence()).containsEntry("share", "0.1%");
    }

    @Test
    void ofManyFieldsItKeepsTheOpenOnesAndAddsTheWorst() {
        fire();
        typesWhenFaulty = new TreeMap<>(typesWhenFaulty);
        IntStream.rangeClosed(1, 8)
                .forEach(i -> typesWhenFaulty.put("f" + i, Map.of("int", 1000 - 10 * i, "string", 10 * i)));
        faulty(70);
        assertThat(rig.findings())
                .extracting(Diagnosis::culprit)
                .containsExactlyInAnyOrder("price", "f5", "f6", "f7", "f8");
    }

    @ParameterizedTest
    @CsvSource({"700, 0, 0, 300,", "690, 10, 0, 300, 1%", "700, 0, 20, 280, 2%", "600, 100, 250, 50, 15%"})
    void aMigrationExcusesOnlyATypeThatGoesWithTheVersion(
            int oldInts, int oldStrings, int newInts, int newStrings, String share) {
        versions = Map.of("1", 700, "2", 300);
        typesWhenFaulty = Map.of("price", Map.of("int", oldInts + newInts, "string", oldStrings + newStrings));
        byVersion = Map.of("price", List.of(counts(oldInts, oldStrings), counts(newInts, newStrings)));
        faulty(100);

        assertThat(rig.findings().isEmpty() ? null : rig.evidence().get("share"))
                .isEqualTo(share);
        assertThat(rig.metric("schema_version_ratio", "shop", "orders", "2")).hasValue(0.3);
    }

    private static Map<String, Integer> counts(int ints, int strings) {
        Map<String, Integer> counts = new TreeMap<>(Map.of("int", ints, "string", strings));
        counts.values().removeIf(count -> count == 0);
        return counts;
    }

    @Test
    void aTopLevelNameThatIsDataIsNotSaid() {
        typesWhenFaulty = Map.of(FieldPaths.segment("alice.smith@example.com"), Map.of("int", 900, "string", 100));
        Diagnosis finding = fire();
        assertThat(finding.summary() + finding.culprit() + finding.confirm().text())
                .doesNotContain("alice");
    }

    private void startBackfill() {
        versions = Map.of("1", 1000);
        healthy(90);
        versions = Map.of("1", 750, "2", 250);
        healthy(1);
    }

    @Test
    void aBackfillIsContextUntilItIsDone() {
        startBackfill();
        assertThat(rig.finding().summary())
                .isEqualTo("A backfill of schema_version in shop.orders is 25% done, and ends in about 2 minutes "
                        + "at its pace so far.");
        assertThat(rig.finding().severity()).isEqualTo(Severity.INFO);
        assertThat(rig.finding().get(EvidenceKeys.SECONDS_REMAINING)).hasValue(135.0);
        assertThat(rig.finding().confirm().text()).contains("$toString");
        versions = Map.of("2", 1000);
        healthy(61);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @Test
    void aRenamedFieldIsABackfillToo() {
        typesWhenFaulty = Map.of(
                "price", Map.of("int", 600), "cost", Map.of("int", 300, "long", 100), "tax.rate", Map.of("int", 900));
        assertThat(fire().confirm().text()).contains("$type");
        assertThat(rig.finding().summary()).startsWith("A backfill of cost in shop.orders is 40% done");
    }

    @Test
    void aBackfillFromBeforeARestartGetsTenMinutesToMoveAgain() {
        startBackfill();
        rig.restart();
        healthy(640);
        assertThat(rig.findings()).hasSize(1);
        healthy(22);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    /** Samples of other collections, each of which is remembered as five drifts or as so many fields. */
    private void sampleOthers(int collections, int fields, Map<String, Integer> types) {
        Map<String, Map<String, Integer>> shape =
                IntStream.range(0, fields).boxed().collect(Collectors.toMap(i -> "f" + i, i -> types));
        IntStream.range(0, collections)
                .forEach(i -> rig.emit(new ShapeSample(
                        rig.millis(), new Namespace("other", "c" + i), 1000, shape, "", Map.of(), Set.of(), Map.of())));
    }

    @ParameterizedTest
    @CsvSource({"false, 0", "true, 1"})
    void anEvictedCollectionIsUnknownUntilItIsSampledAgain(boolean drifted, int findings) {
        rig.run(47, () -> play(drifted));
        sampleOthers(7800, 5, Map.of("int", 900, "string", 100));
        healthy(40);
        assertThat(rig.findings()).hasSize(findings);
        assertThat(rig.status().unjudged().subjects())
                .containsExactly(
                        new CheckStatus.Unjudged.Entry("shop.orders", CheckStatus.State.PARTIAL, "not reached yet"));
        healthy(20);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @Test
    void aBackfillOutlastsTheEvictionOfItsEarlierSample() {
        startBackfill();
        sampleOthers(2200, 100, Map.of("int", 1000));
        healthy(120);
        assertThat(rig.findings()).hasSize(1);
        assertThat(rig.status().unjudged().count()).isOne();
    }

    @Test
    void aSmallCollectionNeedsNoSample() {
        documents = 99;
        faulty(25);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @Test
    void aCollectionMadeAgainUnderItsNameStartsUnknown() {
        fire();
        rig.emit(new CollectionGone(Facts.ORDERS));
        healthy(17);
        assertThat(rig.findings()).isEmpty();
        assertThat(rig.state()).isEqualTo(CheckStatus.State.PARTIAL);
    }

    @ParameterizedTest
    @CsvSource({
        "price, int=990 double=10, 0, INFO",
        "price, int=990 double=10, 9, WARNING",
        "price, int=990 string=10, 0, WARNING",
        "price, int=600 string=400, 0, WARNING",
        "price, int=980 string=10 bool=10, 0, WARNING",
        "price, int=500 double=300 string=200, 0, WARNING",
        "choice, string=500 bool=300 int=200, 0, INFO",
        "setting.value, string=700 bool=300, 0, INFO"
    })
    void mixedNumbersAndFieldsOfAnyTypeAreContext(String path, String counts, int violations, Severity severity) {
        typesWhenFaulty = Map.of(
                path,
                Stream.of(counts.split(" "))
                        .map(each -> each.split("="))
                        .collect(Collectors.toMap(each -> each[0], each -> Integer.valueOf(each[1]))));
        rig.emit(new ValidatorSample(
                Facts.ORDERS, Optional.of(new ValidatorSample.Result(1000, violations, "error", "strict"))));
        assertThat(fire().severity()).isEqualTo(severity);
    }

    @Test
    void aTypeThatGoesWithTheKindOfDocumentIsContext() {
        rig.run(30, () -> {
            play(true);
            rig.emit(new ShapeSample(
                    rig.millis(), Facts.ORDERS, 1000, typesWhenFaulty, "", Map.of(), Set.of("price"), Map.of()));
        });
        assertThat(rig.finding().summary()).endsWith("its type goes with the kind of document.");
        assertThat(rig.finding().severity()).isEqualTo(Severity.INFO);
    }
}
