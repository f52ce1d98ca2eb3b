package io.mongowatch.engine.lifecycle;

import static io.mongowatch.finding.EvidenceKeys.CAUSE;
import static io.mongowatch.finding.EvidenceKeys.OPID;
import static io.mongowatch.finding.EvidenceKeys.SIZE_BYTES;
import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Severity.INFO;
import static io.mongowatch.model.Severity.WARNING;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Facts;
import io.mongowatch.engine.ScriptedEngine;
import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Episode;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.Outcome;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Memo;
import io.mongowatch.model.Point;
import io.mongowatch.model.Severity;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.write.Gap;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class EpisodeTest {
    private static final Memo.Name SIZES = new Memo.Name(Facts.ORDERS, "sizes");

    private final ScriptedEngine agent = new ScriptedEngine(ScriptedEngine.spec("k", DetectorSpec.Scope.COLLECTION)
            .sizedBy(SIZE_BYTES)
            .build());

    private static Diagnosis.Builder fault(Severity severity, double size) {
        return ScriptedEngine.diagnosis("k", Facts.ORDERS, severity).with(SIZE_BYTES, size);
    }

    private Instant after(int seconds, Diagnosis.Builder fault) {
        agent.says("k", Facts.ORDERS, ScriptedEngine.firing(fault));
        return agent.after(seconds).at();
    }

    private Finding ended() {
        List<Finding> ended = agent.engine().takeRecords().ended();
        assertThat(ended).hasSize(1);
        return ended.get(0);
    }

    @Test
    void anEpisodeHasAnOnsetADetectionAPeakAnEndAndAnOutcome() {
        agent.wallAheadMillis = 3_600_000;
        agent.after(10);
        Instant detected = after(1, fault(WARNING, 5).since(agent.millis() - 19_000));
        Instant peak = after(1, fault(CRITICAL, 9));
        Instant lastSeen = after(100, fault(WARNING, 7));
        after(300, fault(WARNING, 7).paused(true).endsAs(Outcome.FINISHED));
        agent.says("k", Facts.ORDERS, Verdict.CLEAR);
        Instant resolved = agent.after(15).at();
        Finding finding = ended();
        assertThat(finding.episode())
                .isEqualTo(new Episode(
                        finding.episode().id(),
                        detected.minusSeconds(20),
                        detected,
                        lastSeen,
                        new Episode.Peak(CRITICAL, OptionalDouble.of(9), peak),
                        121,
                        0,
                        lastSeen.plusSeconds(1),
                        new Episode.End(lastSeen.plusSeconds(1), resolved, Outcome.FINISHED)));
        assertThat(finding.alerting().on()).isFalse();
        assertThat(finding.alerting().firstAt()).isEqualTo(peak);
    }

    @Test
    void aSecondEpisodeDoesNotReachBackIntoTheFirst() {
        long onset = agent.millis();
        after(60, fault(WARNING, 5).since(onset));
        agent.says("k", Facts.ORDERS, Verdict.CLEAR);
        agent.after(540);
        Instant back = after(1, fault(WARNING, 5).since(onset));

        assertThat(agent.last().findings()).singleElement().satisfies(finding -> {
            assertThat(finding.startedAt()).isEqualTo(back);
            assertThat(finding.alerting().on())
                    .as("the pause does not count toward the alert")
                    .isFalse();
        });
    }

    static Stream<Arguments> endings() {
        return Stream.of(
                ending("it is clear", Outcome.CLEARED, agent -> agent.says("k", Facts.ORDERS, Verdict.CLEAR)),
                ending("it is dropped", Outcome.SUBJECT_GONE, agent -> agent.emit(new CollectionGone(Facts.ORDERS))),
                ending("it is not listed", Outcome.SUBJECT_GONE, agent -> agent.emit(Facts.catalog())),
                ending("it is excluded", Outcome.LOST_SIGHT, agent -> agent.settings("namespaces: {exclude: shop}")),
                ending("its detector is off", Outcome.LOST_SIGHT, agent -> agent.turn("k", false)),
                ending(
                        "another agent watches",
                        Outcome.LOST_SIGHT,
                        agent -> agent.engine().assume(ScriptedEngine.STANDBY)));
    }

    private static Arguments ending(String name, Outcome outcome, Consumer<ScriptedEngine> change) {
        return Arguments.of(Named.of(name, change), outcome);
    }

    @ParameterizedTest
    @MethodSource("endings")
    void theOutcomeSaysHowItEnded(Consumer<ScriptedEngine> change, Outcome outcome) {
        after(10, fault(WARNING, 5));
        agent.scripts.clear();
        change.accept(agent);
        agent.after(20);
        assertThat(ended().episode().end().outcome()).isEqualTo(outcome);
        assertThat(agent.engine().checkpoint().habits()).hasSize(outcome == Outcome.LOST_SIGHT ? 0 : 1);
    }

    @Test
    void aDetectorCanConcludeAnEpisodeAtOnce() {
        after(10, fault(WARNING, 5));
        agent.scripts.put(
                "k",
                assessment -> assessment
                        .findings()
                        .conclude(fault(INFO, 5)
                                .summary("Done.")
                                .endsAs(Outcome.COMMITTED)
                                .confirmedBy(Confirm.of(""))));
        assertThat(agent.after(1).findings()).isEmpty();
        agent.after(5);
        Finding finding = ended();
        assertThat(finding.summary()).isEqualTo("Done.");
        assertThat(finding.episode().end().outcome()).isEqualTo(Outcome.COMMITTED);
    }

    private Finding cleared() {
        agent.says("k", Facts.ORDERS, Verdict.CLEAR);
        agent.after(25);
        return ended();
    }

    @Test
    void anEndedEpisodeKeepsItsWorstStateAcrossARestart() {
        after(10, fault(WARNING, 5));
        after(10, fault(CRITICAL, 9).summary("At its worst."));
        after(70, fault(WARNING, 2).summary("Fading."));
        assertThat(agent.last().findings().get(0).summary()).isEqualTo("Fading.");
        agent.restart();
        Finding finding = cleared();
        assertThat(finding.summary()).isEqualTo("At its worst.");
        assertThat(finding.severity()).isEqualTo(CRITICAL);
    }

    @ParameterizedTest
    @CsvSource({"46, Behind billing.", "200, Behind something."})
    void theCulpritOutlivesItsOwnEnd(double lastSize, String summary) {
        after(
                10,
                fault(CRITICAL, 45)
                        .summary("Behind billing.")
                        .culprit("billing")
                        .with(CAUSE, "lock")
                        .with(OPID, "7"));
        after(2, fault(CRITICAL, lastSize).summary("Behind something.").with(CAUSE, "unknown"));
        Diagnosis kept = cleared().diagnosis();
        assertThat(List.of(
                        kept.summary(),
                        kept.culprit(),
                        kept.get(CAUSE).orElseThrow(),
                        kept.get(OPID).orElseThrow()))
                .containsExactly(summary, "billing", "lock", "7");
    }

    @Test
    void evidenceOfOneCulpritIsNotLaidOnAnother() {
        after(10, fault(CRITICAL, 9).culprit("billing"));
        after(10, fault(CRITICAL, 5).culprit("reports").with(OPID, "7"));
        assertThat(cleared().diagnosis().has(OPID)).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"down", "blind", "watching"})
    void anEndThatWasNotSeenLiesBetweenTwoMoments(String state) {
        Instant lastSeen = after(45, fault(CRITICAL, 5));
        if (state.equals("down")) {
            agent.skip(Duration.ofMinutes(2));
            agent.restart();
        } else if (state.equals("blind")) {
            agent.says("k", Facts.ORDERS, Verdict.blind("away"));
            agent.after(120);
        }
        assertThat(cleared().episode().endedAfter())
                .isEqualTo(state.equals("watching") ? Optional.empty() : Optional.of(lastSeen));
    }

    @Test
    void aJobThatIsFoundAfterItsEndLastedAsLongAsItsPaceSays() {
        after(
                10,
                fault(WARNING, 5)
                        .since(agent.millis() - 180_000)
                        .paused(true)
                        .endsAs(Outcome.FINISHED)
                        .with(EvidenceKeys.DOCUMENT_COUNT, 60_000.0)
                        .with(EvidenceKeys.DOCUMENT_RATE, 10_000.0));
        Episode episode = cleared().episode();
        assertThat(episode.end().endedAt()).isEqualTo(episode.startedAt().plusSeconds(6));
    }

    @Test
    void anEpisodeNamesTheEpisodeOfItsCauseAlsoOnceThatHasRunAgain() {
        ScriptedEngine linked = new ScriptedEngine(
                ScriptedEngine.spec("job", DetectorSpec.Scope.COLLECTION).build(),
                ScriptedEngine.spec("effect", DetectorSpec.Scope.COLLECTION)
                        .causedBy("job")
                        .build());
        linked.fires("job", Facts.ORDERS, WARNING);
        linked.fires("effect", Facts.ORDERS, WARNING);
        String first = linked.after(10).findings().get(0).episode().id();
        linked.says("job", Facts.ORDERS, Verdict.CLEAR);
        linked.after(20);
        linked.restart();
        linked.says("effect", Facts.ORDERS, Verdict.CLEAR);
        linked.after(25);
        linked.fires("job", Facts.ORDERS, WARNING);
        Snapshot later = linked.after(1);
        assertThat(later.resolved().get(0).cause().episodeId())
                .isEqualTo(first)
                .isNotEqualTo(later.findings().get(0).episode().id());
    }

    @Test
    void aMemoOutlivesARestartButNotItsCollection() {
        agent.wallAheadMillis = 300_000;
        agent.scripts.put("k", assessment -> assessment.memos().put(SIZES, List.of(new Point(1000, 5))));
        agent.after(1);
        assertThat(agent.engine().checkpoint().memos())
                .containsExactly(new Memo("k", SIZES, List.of(new Point(301_000, 5))));
        agent.restart();
        List<Point> recalled = new ArrayList<>();
        agent.scripts.put("k", assessment -> assessment.memos().find(SIZES).ifPresent(recalled::addAll));
        agent.after(1);
        agent.emit(new CollectionGone(Facts.ORDERS));
        agent.after(1);
        assertThat(recalled).containsExactly(new Point(1000, 5));
    }

    @Test
    void recordsThatNobodyTakesStayBounded() {
        for (int round = 0; round < 60; round++) {
            IntStream.range(0, 100).forEach(i -> agent.emit(new Gap("a", Gap.Reason.HISTORY_LOST)));
            agent.after(1);
        }
        assertThat(agent.engine().takeRecords().events()).hasSize(5000);
        assertThat(agent.engine().takeRecords()).isEqualTo(Records.NONE);
    }

    @Test
    void itDoesNotEndBeforeItBeganWhenTheClockIsSetBack() {
        Instant began = after(1, fault(WARNING, 5));
        agent.wallAheadMillis = -600_000;
        after(60, fault(WARNING, 5));
        agent.says("k", Facts.ORDERS, Verdict.CLEAR);
        agent.after(1);
        agent.after(60);
        Episode episode = ended().episode();
        assertThat(List.of(
                        episode.lastSeenAt(),
                        episode.end().endedAt(),
                        episode.end().resolvedAt()))
                .containsOnly(began);
    }
}
