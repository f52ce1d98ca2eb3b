package io.mongowatch.detect.document;

import static io.mongowatch.model.Unit.KIB;
import static io.mongowatch.model.Unit.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.Detector;
import io.mongowatch.detect.Facts;
import io.mongowatch.engine.Engine;
import io.mongowatch.engine.EngineSettings;
import io.mongowatch.finding.Evidence;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.Outcome;
import io.mongowatch.model.AlertSettings;
import io.mongowatch.model.Allowance;
import io.mongowatch.model.Answer;
import io.mongowatch.model.Clock;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.FeedSettings;
import io.mongowatch.model.Input;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.NamespacePattern;
import io.mongowatch.model.Point;
import io.mongowatch.model.Probe;
import io.mongowatch.model.ProbeOutcome;
import io.mongowatch.model.Role;
import io.mongowatch.model.Severity;
import io.mongowatch.model.Source;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.model.Topology;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.collection.EstimatedGrowth;
import io.mongowatch.model.collection.Extremes;
import io.mongowatch.model.collection.Revisit;
import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.model.operation.RefusedWrites;
import io.mongowatch.model.write.Write;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The two detectors together, on the ledger that they share. */
class DocumentSizesTest implements Clock {
    private static final Namespace FILES = new Namespace("shop", "files");
    private static final DocumentId CHAT = id(Facts.ORDERS, 1);

    private final Map<DocumentId, Double> sizes = new HashMap<>();
    private final List<Write> unread = new ArrayList<>();
    private final List<Probe> unanswered = new ArrayList<>();
    private final Map<String, Finding> episodes = new HashMap<>();
    private final MemoryBudget memory = new MemoryBudget(64 * MIB);
    private final Engine engine;
    private Tuning tuning = Tuning.DEFAULT;
    private List<Finding> findings = List.of();
    private int second;
    private int roundSeconds = 1;
    private int measurements;
    private String field = "log";

    DocumentSizesTest() {
        List<Supplier<Detector>> detectors = List.of(DocumentGrowth::new, LargeDocument::new);
        Set<Class<? extends Input>> inputs = new HashSet<>(Set.of(Topology.class));
        detectors.forEach(detector -> inputs.addAll(detector.get().spec().needs()));
        engine = new Engine(
                new EngineSettings("test", false, List.of(new Source("all", inputs, false)), detectors, () -> tuning),
                new Inventory(memory),
                unanswered::add,
                this);
        engine.assume(new Role(true, "this agent"));
        rest(40);
    }

    @Override
    public long millis() {
        return 1_800_000_000_000L + second * 1000L;
    }

    @Override
    public long wallMillis() {
        return millis();
    }

    private static DocumentId id(Namespace namespace, int id) {
        return new DocumentId(namespace, Facts.key("{_id: " + id + "}"));
    }

    private void swept(DocumentId id, double mib) {
        sizes.put(id, mib * MIB);
        engine.observe(new Answer.DocumentSize(millis(), id, mib * MIB, true));
    }

    /** The server refuses a push that does not fit. */
    private void push(DocumentId id, int bytes) {
        if (sizes.get(id) + bytes > DocumentId.LIMIT_BYTES) {
            engine.observe(new RefusedWrites("a", 1, millis(), millis()));
        } else {
            sizes.merge(id, (double) bytes, Double::sum);
            unread.add(Facts.update(millis(), id.namespace(), id.key(), "log." + second, Math.max(10, bytes), 1));
        }
    }

    /** The script is given the seconds since this run began. */
    private void run(int seconds, IntConsumer script) {
        for (int i = 0; i < seconds; i += roundSeconds) {
            second += roundSeconds;
            engine.observe(new SourceHealth(
                    "all", "", SourceHealth.State.FINE, "", OptionalDouble.empty(), millis() + 15_000));
            engine.observe(Facts.replicaSet("a"));
            List.copyOf(unanswered).forEach(this::answer);
            unanswered.clear();
            script.accept(i);
            engine.observe(Facts.batch(millis(), "a", List.copyOf(unread)));
            unread.clear();
            findings = engine.tick(0).findings();
            findings.forEach(finding -> episodes.put(finding.episode().id(), finding));
        }
    }

    private void answer(Probe probe) {
        if (probe instanceof Probe.SizeDocument size) {
            measurements++;
            engine.observe(new Answer.DocumentSize(millis(), size.subject(), sizes.get(size.subject())));
        } else if (probe instanceof Probe.SizeFields fields) {
            engine.observe(new Answer.FieldSizes(fields.subject(), Map.of(field, sizes.get(fields.subject()))));
        } else if (probe instanceof Revisit.Documents again) {
            List<Extremes.Sized> found = again.ids().stream()
                    .map(key -> new Extremes.Sized(key, sizes.get(new DocumentId(again.subject(), key))))
                    .toList();
            engine.observe(new Revisit.Measured(millis(), again, found, Extremes.LongArray.NONE));
        }
        engine.observe(ProbeOutcome.answered(probe));
    }

    private void rest(int seconds) {
        run(seconds, unused -> {});
    }

    private void pushEvery(int interval, int bytes, int seconds) {
        run(seconds, at -> {
            if (at % interval == 0) {
                push(CHAT, bytes);
            }
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 20, 35, 400})
    void trimmingADocumentWhoseGrowthIsOverPagesNobody(int later) {
        swept(CHAT, 12);
        pushEvery(1, 20_000, 40);
        assertThat(findings).extracting(Finding::severity).containsExactly(Severity.CRITICAL);
        rest(160 + later);
        assertThat(findings).extracting(Finding::kind).containsExactly("large_document");
        episodes.clear();
        run(1, at -> push(CHAT, (int) (34 * KIB - sizes.get(CHAT))));
        rest(120);
        assertThat(episodes.values()).extracting(Finding::severity).containsOnly(Severity.WARNING);
        assertThat(findings).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {40, 64, 120})
    void burstsOfWritesAreOnePageAndNothingElse(int rest) {
        swept(CHAT, 13);
        pushEvery(8, 10_000, 48);
        roundSeconds = 2;
        for (int burst = 0; burst < 6; burst++) {
            run(rest + 48, at -> {
                assertThat(findings).extracting(Finding::severity).containsExactly(Severity.CRITICAL);
                if (at >= rest && (at - rest) % 8 == 0) {
                    push(CHAT, 10_000);
                }
            });
        }
        assertThat(episodes.values()).extracting(Finding::kind).containsExactly("document_growth");
    }

    @Test
    void aLargeDocumentThatBeginsToGrowIsHandedOverAndNotCalledCleared() {
        swept(CHAT, 13);
        rest(40);
        pushEvery(2, 10_000, 40);
        assertThat(findings).extracting(Finding::kind).containsExactly("document_growth");
        assertThat(engine.takeRecords().ended())
                .extracting(finding -> finding.episode().end().outcome())
                .containsExactly(Outcome.SUPERSEDED);
    }

    @ParameterizedTest
    @CsvSource({"9, WARNING", "15.5, CRITICAL"})
    void aDocumentThatBarelyGrowsIsReportedAllTheTime(double mib, Severity severity) {
        swept(CHAT, mib);
        pushEvery(15, 10, 45);
        roundSeconds = 15;
        run(3 * 3600, at -> {
            assertThat(findings).extracting(Finding::severity).contains(severity);
            assertThat(findings)
                    .filteredOn(finding -> finding.severity() == Severity.CRITICAL)
                    .hasSizeLessThan(2);
            if (at % 15 == 0) {
                push(CHAT, 10);
            }
        });
    }

    @Test
    void slowGrowthPastTheCriticalSizePagesInItsOwnEpisode() {
        swept(CHAT, 14.99);
        pushEvery(1, 30, 120);
        pushEvery(10, 300, 120);
        assertThat(findings).extracting(Finding::severity).containsExactly(Severity.WARNING);
        roundSeconds = 5;
        pushEvery(10, 300, 600);
        assertThat(findings).extracting(Finding::kind).containsExactly("document_growth");
        assertThat(findings).extracting(Finding::severity).containsExactly(Severity.CRITICAL);
        assertThat(episodes.values())
                .filteredOn(finding -> finding.severity() == Severity.CRITICAL)
                .hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void withGrowthOffADocumentIsFoundByItsWritesAndReportedAsLarge(boolean byOverride) {
        tuning = new Tuning(
                List.of(),
                List.of(),
                List.of(new Tuning.Rule(
                        byOverride ? new NamespacePattern("shop.orders") : null, "document_growth", Tuning.ENABLED, 0)),
                List.of(),
                AlertSettings.DEFAULT,
                Allowance.DEFAULT,
                FeedSettings.DEFAULT);
        sizes.put(CHAT, 7.9 * MIB);
        pushEvery(1, 10_000, 60);
        assertThat(findings).extracting(Finding::kind).containsExactly("large_document");
    }

    @Test
    void twoDetectorsMeasureADocumentNoMoreOftenThanOne() {
        swept(CHAT, 9);
        pushEvery(1, 10_000, 90);
        assertThat(measurements).isBetween(20, 32);
    }

    @Test
    void aCrowdedCollectionCostsAnotherNeitherItsRoomNorItsProbes() {
        swept(CHAT, 2);
        run(60, at -> {
            IntStream.range(0, at == 0 ? 600 : 2).forEach(i -> swept(id(FILES, 600 * at + i), 15.5));
            IntStream.range(0, 40).forEach(i -> push(id(FILES, i), 10));
            push(CHAT, 5000);
        });
        assertThat(memory.pool(MemoryBudget.Share.DOCUMENTS).dropped()).isPositive();
        assertThat(findings)
                .filteredOn(finding -> Facts.ORDERS.equals(finding.diagnosis().namespace()))
                .extracting(Finding::kind)
                .containsExactly("document_growth");
    }

    @Test
    void aDocumentThatFillsKeepsCountingItsRefusedWrites() {
        swept(CHAT, 11.4);
        swept(id(FILES, 1), 15.1);
        pushEvery(1, 50_000, 200);
        double refused = amount("document_growth", "refused_writes");
        roundSeconds = 10;
        pushEvery(10, 50_000, 1000);
        assertThat(amount("document_growth", "refused_writes")).isEqualTo(refused + 100);
        assertThat(amount("document_growth", "seconds_to_limit")).isZero();
        assertThat(findings)
                .filteredOn(finding -> finding.kind().equals("large_document"))
                .singleElement()
                .satisfies(other -> assertThat(other.diagnosis().evidence()).doesNotContainKey("refused_writes"));
    }

    @Test
    void noneOfManyMapsIsReportedUnderItsKeyWhileItWaitsForItsProbe() {
        field = "$$ROOT.log";
        for (int i = 0; i < 60; i++) {
            DocumentId id = id(FILES, i);
            sizes.put(id, 3.0 * MIB);
            List<Point> past = IntStream.range(0, 10)
                    .mapToObj(step -> new Point(millis() - (9 - step) * 60_000L, (2.1 + step / 10.0) * MIB))
                    .toList();
            engine.observe(new EstimatedGrowth(new TrackedDocument(FILES, id.key(), "a", "log", past, 0)));
        }
        run(
                60,
                at -> assertThat(findings)
                        .allSatisfy(finding ->
                                assertThat(finding.diagnosis().culprit()).isEmpty()));
        assertThat(amount("document_growth", "affected_documents")).isEqualTo(60);
    }

    @Test
    void withBothDetectorsOffTheViewsStillFollowTheLargestDocument() {
        tuning = new Tuning(
                List.of(),
                List.of(),
                Stream.of("document_growth", "large_document")
                        .map(kind -> new Tuning.Rule(null, kind, Tuning.ENABLED, 0))
                        .toList(),
                List.of(),
                AlertSettings.DEFAULT,
                Allowance.DEFAULT,
                FeedSettings.DEFAULT);
        sizes.put(CHAT, 9.0 * MIB);
        engine.observe(Facts.catalog(Facts.ORDERS));
        List<Extremes.Sized> surveyed = List.of(new Extremes.Sized(CHAT.key(), 9.0 * MIB));
        engine.observe(new Extremes(millis(), Facts.ORDERS, Extremes.Reach.ALL, 1, surveyed, Optional.empty()));
        pushEvery(1, 1000, 10);
        rest(35);
        assertThat(engine.collections(engine.tick(0)).get(0).largestBytes()).hasValue(9.0 * MIB + 10_000);
        assertThat(measurements).isZero();
    }

    private double amount(String kind, String name) {
        return findings.stream()
                .filter(finding -> finding.kind().equals(kind))
                .map(finding -> (Evidence.Amount) finding.diagnosis().evidence().get(name))
                .findFirst()
                .orElseThrow()
                .value();
    }
}
