package io.mongowatch.engine.lifecycle;

import static io.mongowatch.model.Unit.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Facts;
import io.mongowatch.engine.ScriptedEngine;
import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.NamespacePattern;
import io.mongowatch.model.Observation;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.Severity;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.Subject;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.member.Roster;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class FindingLifecycleTest {
    private static final DocumentId DOCUMENT = new DocumentId(Facts.ORDERS, Facts.key("{_id: 1}"));

    private final ScriptedEngine agent = new ScriptedEngine(
            ScriptedEngine.spec("k", DetectorSpec.Scope.COLLECTION).build());

    private Finding open(Subject subject) {
        agent.fires("k", subject, Severity.WARNING);
        return agent.after(10).findings().get(0);
    }

    /** Collections below the count fire with these severities, and all others are clear. */
    private void fireMany(int count, IntFunction<Severity> severity) {
        agent.scripts.put("k", assessment -> {
            assessment.findings().all().forEach(finding -> assessment.judge(finding.subject(), Verdict.CLEAR));
            for (int i = 0; i < count; i++) {
                Namespace namespace = ScriptedEngine.collection(i);
                assessment.judge(
                        namespace, ScriptedEngine.firing(ScriptedEngine.diagnosis("k", namespace, severity.apply(i))));
            }
        });
    }

    @Test
    void aFindingOpensAtOnceAndResolvesFifteenSecondsAfterItIsClear() {
        long start = agent.millis();
        Finding opened = open(Facts.ORDERS);
        agent.says("k", Facts.ORDERS, Verdict.CLEAR);
        assertThat(agent.after(14).findings()).extracting(Finding::diagnosis).containsExactly(opened.diagnosis());
        Snapshot snapshot = agent.after(1);
        assertThat(snapshot.findings()).isEmpty();
        assertThat(snapshot.resolved())
                .extracting(Finding::diagnosis, Finding::startedAt, Finding::resolvedAt)
                .containsExactly(tuple(opened.diagnosis(), Instant.ofEpochMilli(start + 1000), snapshot.at()));
        assertThat(open(Facts.ORDERS).startedAt()).isAfter(snapshot.at());
        assertThat(agent.after(1).resolved()).isEmpty();
    }

    static Stream<Named<Consumer<ScriptedEngine>>> unknowns() {
        return Stream.of(
                Named.of("blind", agent -> agent.says("k", Facts.ORDERS, Verdict.blind("no"))),
                Named.of("partial", agent -> agent.says("k", Facts.ORDERS, Verdict.partial("no"))),
                Named.of("warming", agent -> agent.says("k", Facts.ORDERS, Verdict.warming("no"))),
                Named.of("passed over", agent -> agent.scripts.clear()),
                Named.of("one stream blind", agent -> agent.blind("stream", "b")),
                Named.of("streams silent", agent -> agent.silent.add("stream")),
                Named.of("database away", agent -> agent.blind("topology", "")),
                Named.of(
                        "database not streamed",
                        agent -> agent.emit(new Catalog(
                                Facts.catalog(Facts.ORDERS).collections(), false, true, Set.of(), Set.of("shop")))));
    }

    @ParameterizedTest
    @MethodSource("unknowns")
    void aFindingNeverResolvesWhileUnknown(Consumer<ScriptedEngine> loss) {
        Finding opened = open(Facts.ORDERS);
        agent.says("k", Facts.ORDERS, Verdict.CLEAR);
        loss.accept(agent);
        agent.after(20);
        for (int day = 0; day < 31; day++) {
            agent.skip(Duration.ofDays(1));
            assertThat(ScriptedEngine.essence(agent.after(2).findings()))
                    .isEqualTo(ScriptedEngine.essence(List.of(opened)));
        }
        assertThat(agent.statusAfter(1).unjudged().count()).isPositive();
    }

    @Test
    void aMomentOfDoubtStartsTheWaitAgain() {
        open(Facts.ORDERS);
        agent.says("k", Facts.ORDERS, Verdict.CLEAR);
        agent.after(10);
        agent.says("k", Facts.ORDERS, Verdict.partial("no"));
        agent.after(1);
        agent.says("k", Facts.ORDERS, Verdict.CLEAR);
        assertThat(agent.after(14).findings()).hasSize(1);
        assertThat(agent.after(1).findings()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"a, 1", "b, 0"})
    void aDocumentNeedsOnlyItsOwnShardsStream(String blind, int open) {
        agent.says(
                "k",
                DOCUMENT,
                ScriptedEngine.firing(ScriptedEngine.diagnosis("k", DOCUMENT, Severity.WARNING)
                        .on("a")));
        agent.after(10);
        agent.says("k", DOCUMENT, Verdict.CLEAR);
        agent.blind("stream", blind);
        assertThat(agent.after(20).findings()).hasSize(open);
    }

    static Stream<Arguments> removals() {
        MemberId member = new MemberId("a", "a:1");
        Set<MemberId> others = Set.of(new MemberId("a", "a:2"));
        return Stream.of(
                Arguments.of(DOCUMENT, new CollectionGone(Facts.ORDERS), 0),
                Arguments.of(DOCUMENT, new CollectionGone(ScriptedEngine.collection(1)), 1),
                Arguments.of(Facts.ORDERS, Facts.catalog(), 0),
                Arguments.of(Facts.ORDERS, new Catalog(Map.of(), true, true, Set.of(), Set.of()), 1),
                Arguments.of(new ShardId("a"), Facts.sharded("b"), 0),
                Arguments.of(member, new Roster(new ShardId("a"), others, true), 0),
                Arguments.of(member, new Roster(new ShardId("a"), others, false), 1));
    }

    @ParameterizedTest
    @MethodSource("removals")
    void aFindingEndsWithItsSubject(Subject subject, Observation news, int open) {
        open(subject);
        agent.scripts.clear();
        agent.emit(news);
        assertThat(agent.statusAfter(1).unjudged().count()).isEqualTo(open);
        assertThat(agent.after(14).findings()).hasSize(open);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aListThatCanNoLongerBeReadRemovesNothing(boolean wholeSource) {
        agent.emit(Facts.catalog());
        open(Facts.ORDERS);
        agent.scripts.clear();
        if (wholeSource) {
            agent.blind("collections", "");
        } else {
            agent.emit(new ReadFailure(Catalog.class, Subject.CLUSTER, "no"));
        }
        assertThat(agent.after(60).findings()).hasSize(1);
    }

    @Test
    void aFindingThatFiresAgainAfterADropIsNoLongerOver() {
        open(Facts.ORDERS);
        agent.emit(new CollectionGone(Facts.ORDERS));
        agent.after(1);
        agent.scripts.clear();
        assertThat(agent.after(60).findings()).hasSize(1);
    }

    @Test
    void aFindingInACollectionThatIsExcludedEnds() {
        open(Facts.ORDERS);
        agent.reload(List.of(new NamespacePattern("shop")), List.of(), List.of());
        assertThat(agent.after(15).findings()).isEmpty();
    }

    @Test
    void oneFindingCanEndWhileItsSubjectIsInDoubt() {
        open(Facts.ORDERS);
        agent.scripts.put("k", assessment -> {
            assessment.judge(Facts.ORDERS, Verdict.partial("another part"));
            assessment.findings().of(Facts.ORDERS).forEach(assessment.findings()::clear);
        });
        assertThat(agent.after(15).resolved()).hasSize(1);
    }

    @Test
    void severityRisesAtOnceAndFallsAfterAMinute() {
        Finding opened = open(Facts.ORDERS);
        agent.fires("k", Facts.ORDERS, Severity.CRITICAL);
        assertThat(agent.after(1).findings())
                .extracting(Finding::severity, Finding::startedAt)
                .containsExactly(tuple(Severity.CRITICAL, opened.startedAt()));
        agent.after(30);
        agent.fires("k", Facts.ORDERS, Severity.WARNING);
        assertThat(agent.after(59).findings()).extracting(Finding::severity).containsExactly(Severity.CRITICAL);
        assertThat(ScriptedEngine.essence(agent.after(1).findings()))
                .isEqualTo(ScriptedEngine.essence(List.of(opened)));
    }

    @Test
    void aMutedFindingIsListedApartUntilTheMuteEnds() {
        agent.reload(
                List.of(),
                List.of(),
                List.of(new Tuning.Mute("", "k", null, Instant.ofEpochMilli(agent.millis() + 5000), false, "")));
        agent.fires("k", Facts.ORDERS, Severity.WARNING);
        Snapshot muted = agent.after(4);
        assertThat(muted.findings()).isEmpty();
        assertThat(ScriptedEngine.essence(agent.after(1).findings()))
                .hasSize(1)
                .isEqualTo(ScriptedEngine.essence(muted.muted()));
    }

    @Test
    void aFloodOfWarningsLeavesRoomForACriticalFindingAndIsCounted() {
        fireMany(2001, i -> i == 2000 ? Severity.CRITICAL : Severity.WARNING);
        Snapshot snapshot = agent.after(2);
        assertThat(snapshot.findings())
                .hasSize(51)
                .first()
                .extracting(Finding::severity)
                .isEqualTo(Severity.CRITICAL);
        assertThat(snapshot.detectors().get(0).unjudged().count()).isEqualTo(1950);
    }

    @ParameterizedTest
    @ValueSource(strings = {"CRITICAL", "WARNING"})
    void oneCollectionCannotCrowdOutAnother(Severity severity) {
        Namespace other = ScriptedEngine.collection(1);
        List<Subject> faulty = new ArrayList<>();
        IntStream.range(0, 300).forEach(i -> faulty.add(new DocumentId(Facts.ORDERS, Facts.key("{_id: " + i + "}"))));
        agent.scripts.put(
                "k",
                assessment -> faulty.forEach(subject -> assessment.judge(
                        subject, ScriptedEngine.firing(ScriptedEngine.diagnosis("k", subject, severity)))));
        assertThat(agent.after(5).findings()).hasSize(50);
        faulty.add(new DocumentId(other, DOCUMENT.key()));
        assertThat(agent.after(1).findings())
                .hasSize(51)
                .anyMatch(finding -> other.equals(finding.diagnosis().namespace()));
    }

    @Test
    void hundredsOfCollectionsCanEachPage() {
        fireMany(600, i -> Severity.CRITICAL);
        assertThat(agent.after(2).findings()).hasSize(500);
    }

    @Test
    void aFloodOfFaultsIsDiagnosedInTurnsThatComeToACriticalOne() {
        List<Integer> diagnosed = new ArrayList<>();
        agent.scripts.put(
                "k",
                assessment -> IntStream.range(0, 2000).forEach(i -> {
                    Namespace namespace = ScriptedEngine.collection(i);
                    assessment.judge(
                            namespace,
                            assessment.when(new FindingId("k", List.of(namespace)), true, Duration.ZERO, 0, () -> {
                                diagnosed.add(i);
                                return ScriptedEngine.diagnosis(
                                                "k", namespace, i == 1999 ? Severity.CRITICAL : Severity.WARNING)
                                        .confirmedBy(Confirm.of(""));
                            }));
                }));
        Snapshot snapshot = agent.after(16);
        assertThat(snapshot.findings().get(0).severity()).isEqualTo(Severity.CRITICAL);
        assertThat(snapshot.detectors().get(0).unjudged().count()).isEqualTo(1949);
        assertThat(diagnosed).hasSizeBetween(16 * 500, 16 * 700);
    }

    @Test
    void mutedFindingsDoNotCrowdOutAnother() {
        agent.reload(
                List.of(),
                List.of(),
                List.of(new Tuning.Mute("", "", new NamespacePattern("tenants.c1*"), Instant.MAX, false, "")));
        fireMany(201, i -> i >= 150 ? Severity.WARNING : Severity.INFO);
        Snapshot snapshot = agent.after(2);
        assertThat(snapshot.muted()).hasSize(50);
        assertThat(snapshot.findings())
                .filteredOn(finding -> finding.severity() == Severity.WARNING)
                .hasSize(1);
    }

    @Test
    void largeFindingsAreBoundedInBytesWithAReserveForCriticalOnes() {
        // The findings then have 6 MiB.
        agent.heapBytes = 120 * MIB;
        String megabyte = "x".repeat(512 * 1024);
        FindingLifecycle findings = new FindingLifecycle(agent.context(), ended -> {});
        DetectorSpec spec =
                ScriptedEngine.spec("k", DetectorSpec.Scope.COLLECTION).build();
        Predicate<Severity> opens = severity -> {
            Namespace namespace = ScriptedEngine.collection(findings.open().size());
            Diagnosis diagnosis = ScriptedEngine.diagnosis("k", namespace, severity)
                    .with(EvidenceKeys.CAUSE, megabyte)
                    .confirmedBy(Confirm.of(""));
            return IntStream.range(0, 2).allMatch(again -> findings.see(spec, namespace, diagnosis));
        };
        assertThat(Stream.generate(() -> Severity.WARNING)
                        .limit(9)
                        .takeWhile(opens)
                        .toList())
                .hasSize(4);
        assertThat(Stream.generate(() -> Severity.CRITICAL)
                        .limit(9)
                        .takeWhile(opens)
                        .toList())
                .hasSize(2);
        findings.drop("k");
        assertThat(opens.test(Severity.WARNING)).isTrue();
    }

    @Test
    void onlyTheLatestResolvedFindingsAreKept() {
        fireMany(50, i -> Severity.INFO);
        agent.after(10);
        fireMany(0, i -> Severity.INFO);
        assertThat(agent.after(15).resolved()).hasSize(50);
        Finding latest = open(Facts.ORDERS);
        agent.says("k", Facts.ORDERS, Verdict.CLEAR);
        assertThat(agent.after(15).resolved())
                .hasSize(50)
                .first()
                .extracting(Finding::id)
                .isEqualTo(latest.id());
    }
}
