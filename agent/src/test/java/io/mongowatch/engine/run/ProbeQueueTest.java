package io.mongowatch.engine.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Facts;
import io.mongowatch.engine.ScriptedEngine;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Probe;
import io.mongowatch.model.ProbeOutcome;
import io.mongowatch.model.Severity;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProbeQueueTest {
    private final ScriptedEngine agent = new ScriptedEngine(ScriptedEngine.spec("k", DetectorSpec.Scope.DOCUMENT)
            .uses(Probe.SizeDocument.class, Probe.SizeFields.class)
            .build());

    @BeforeEach
    void warmUp() {
        agent.after(10);
    }

    private static Probe.SizeDocument size(int id) {
        return new Probe.SizeDocument(new DocumentId(Facts.ORDERS, Facts.key("{_id: " + id + "}")));
    }

    private void asks(Probe... probes) {
        agent.scripts.put("k", assessment -> Stream.of(probes).forEach(assessment::ask));
    }

    /** Ends the probes that have been sent, and returns them. */
    private List<Probe> end(ProbeOutcome.Result result) {
        List<Probe> ended = List.copyOf(agent.sent);
        agent.sent.clear();
        ended.forEach(probe -> agent.emit(new ProbeOutcome(probe, result, "no")));
        return ended;
    }

    private int secondsUntilSent() {
        int seconds = 0;
        while (agent.sent.isEmpty() && seconds < 1000) {
            agent.after(1);
            seconds++;
        }
        return seconds;
    }

    @Test
    void aPostponedProbeIsAskedAgainAtOnceHoweverOften() {
        asks(size(1));
        for (int round = 0; round < 100; round++) {
            assertThat(secondsUntilSent()).isEqualTo(1);
            end(ProbeOutcome.Result.POSTPONED);
        }
    }

    private void failFor(int documents) {
        asks(IntStream.range(0, documents).mapToObj(ProbeQueueTest::size).toArray(Probe[]::new));
        agent.after(1);
        end(ProbeOutcome.Result.REFUSED);
    }

    @Test
    void aProbeIsUnderWayOnceAndOnlyEightAtATime() {
        List<Boolean> told = new ArrayList<>();
        agent.scripts.put(
                "k", assessment -> IntStream.range(0, 20).forEach(i -> told.add(assessment.ask(size(i / 2)))));
        agent.after(5);
        assertThat(told).filteredOn(wasSent -> wasSent).hasSize(8);
        assertThat(end(ProbeOutcome.Result.ANSWERED)).hasSize(8).doesNotHaveDuplicates();
        assertThat(secondsUntilSent()).isOne();
    }

    @ParameterizedTest
    @CsvSource({"FAILED, 1 2 4 8 16 32 64 120 120", "REFUSED, 1 120 120"})
    void aFailedProbeWaitsLongerEachTimeUntilItIsAnswered(ProbeOutcome.Result result, String waits) {
        asks(size(1));
        for (String wait : waits.split(" ", -1)) {
            assertThat(secondsUntilSent()).isEqualTo(Integer.parseInt(wait));
            end(result);
        }
        secondsUntilSent();
        assertThat(agent.statusAfter(1).reason()).isEqualTo("a document in shop.orders: its probe failed: no");
        end(ProbeOutcome.Result.ANSWERED);
        assertThat(agent.stateAfter(1)).isEqualTo(CheckStatus.State.FINE);
        end(ProbeOutcome.Result.FAILED);
        assertThat(secondsUntilSent()).isEqualTo(2);
    }

    @Test
    void aProbeThatIsNeverAnsweredFailsAfterAMinute() {
        asks(size(1));
        assertThat(agent.stateAfter(61)).isEqualTo(CheckStatus.State.FINE);
        assertThat(agent.statusAfter(1).reason()).endsWith("its probe failed: no answer in time");
        agent.after(2);
        assertThat(agent.sent).hasSize(2);
    }

    @Test
    void aFailureCountsOnlyWhileTheAnswerIsWantedAndIsThenForgotten() {
        failFor(1);
        agent.scripts.clear();
        assertThat(agent.stateAfter(10)).isEqualTo(CheckStatus.State.BLIND);
        assertThat(agent.stateAfter(1)).isEqualTo(CheckStatus.State.FINE);
        agent.after(230);
        asks(size(0));
        assertThat(agent.stateAfter(1)).isEqualTo(CheckStatus.State.FINE);
    }

    @Test
    void aFailedProbeForDetailChangesNoVerdictUntilItIsNeeded() {
        agent.scripts.put("k", assessment -> assessment.askForDetail(size(1)));
        agent.after(1);
        assertThat(end(ProbeOutcome.Result.REFUSED)).hasSize(1);
        assertThat(agent.stateAfter(5)).isEqualTo(CheckStatus.State.FINE);
        asks(size(1));
        assertThat(agent.stateAfter(1)).isEqualTo(CheckStatus.State.BLIND);
    }

    @Test
    void theFailureOfAnotherDetectorsProbeIsIgnored() {
        agent.emit(new ProbeOutcome(size(1), ProbeOutcome.Result.REFUSED, "no"));
        asks(size(1));
        assertThat(secondsUntilSent()).isOne();
    }

    @ParameterizedTest
    @CsvSource({"3, 1", "4, 120"})
    void aFewFailuresHoldBackTheRestOfTheirKindInTheCollection(int failures, int wait) {
        failFor(failures);
        asks(size(99));
        assertThat(secondsUntilSent()).isEqualTo(wait);
        end(ProbeOutcome.Result.ANSWERED);
        assertThat(agent.statusAfter(1).unjudged().subjects())
                .noneMatch(entry -> entry.reason().startsWith("probes of"));
    }

    @Test
    void otherKindsAndCollectionsAreNotHeldBack() {
        failFor(4);
        asks(
                new Probe.SizeFields(size(1).subject()),
                new Probe.SizeDocument(new DocumentId(ScriptedEngine.collection(1), Facts.key("{_id: 1}"))));
        agent.after(1);
        assertThat(agent.sent).hasSize(2);
    }

    @Test
    void aSubjectWhoseProbeIsHeldBackKeepsItsFinding() {
        DocumentId document = size(99).subject();
        failFor(4);
        agent.fires("k", document, Severity.WARNING);
        agent.after(1);
        agent.scripts.put("k", assessment -> {
            assessment.ask(size(99));
            assessment.judge(document, Verdict.CLEAR);
        });
        assertThat(agent.statusAfter(60))
                .extracting(CheckStatus::state, CheckStatus::reason)
                .containsExactly(
                        CheckStatus.State.FIRING, "a document in shop.orders: probes of its collection fail: no");
        agent.says("k", document, Verdict.CLEAR);
        assertThat(agent.stateAfter(25)).isEqualTo(CheckStatus.State.FINE);
    }
}
