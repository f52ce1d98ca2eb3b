package io.mongowatch.engine.run;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Each;
import io.mongowatch.detect.Facts;
import io.mongowatch.engine.ScriptedEngine;
import io.mongowatch.finding.Doubt;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Coverage;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.Severity;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.Subject;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.SweepPass;
import io.mongowatch.model.write.Gap;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

class VerdictsTest {
    private final ScriptedEngine agent = new ScriptedEngine(ScriptedEngine.spec("k", DetectorSpec.Scope.COLLECTION)
            .uses(Catalog.class, SweepPass.class, Coverage.class)
            .build());

    @BeforeEach
    void warmUp() {
        agent.after(10);
    }

    private void sweepsEachCollection() {
        agent.scripts.put(
                "k",
                assessment -> Each.collection(
                        assessment,
                        namespace -> assessment
                                .recall(SweepPass.class, namespace, Optional.empty())
                                .judge(pass -> Verdict.CLEAR)));
    }

    @Test
    void aRotationOnItsWayIsPartialAndNotBlind() {
        agent.emit(Facts.catalog(Facts.ORDERS));
        sweepsEachCollection();
        CheckStatus status = agent.statusAfter(600);
        assertThat(List.of(status.state(), status.label(), status.reason()))
                .containsExactly(CheckStatus.State.PARTIAL, "unknown", "shop.orders: not reached yet");
        assertThat(agent.series("detector_blind")).containsEntry("k", 0.0);
        assertThat(agent.series("detector_settled")).containsEntry("k", 0.0);
        agent.emit(new ReadFailure(SweepPass.class, Facts.ORDERS, "timed out"));
        assertThat(agent.statusAfter(1).reason()).isEqualTo("shop.orders: timed out");
        assertThat(agent.series("detector_blind")).containsEntry("k", 1.0);
    }

    @Test
    void aDetectorThatHasJudgedAllIsSettled() {
        assertThat(agent.statusAfter(1)).isEqualTo(new CheckStatus("k", CheckStatus.State.FINE, ""));
        assertThat(agent.series("detector_settled")).containsEntry("k", 1.0);
    }

    @Test
    void ofManyUnjudgedSubjectsTheGravestAreListedAndAllCounted() {
        agent.scripts.put("k", assessment -> {
            IntStream.range(0, 20_000)
                    .forEach(i -> assessment.judge(ScriptedEngine.collection(i), Verdict.partial("later")));
            assessment.judge(new ShardId("a"), Verdict.warming("soon"));
            Stream.of(Verdict.partial("later"), Verdict.blind("denied"), Verdict.CLEAR)
                    .forEach(verdict -> assessment.judge(Facts.ORDERS, verdict));
        });
        CheckStatus status = agent.statusAfter(1);
        assertThat(status.reason()).isEqualTo("shop.orders: denied; and 20,001 more");
        assertThat(status.unjudged().count()).isEqualTo(20_002);
        assertThat(status.unjudged().subjects())
                .hasSize(20)
                .extracting(CheckStatus.Unjudged.Entry::state)
                .startsWith(CheckStatus.State.BLIND, CheckStatus.State.WARMING, CheckStatus.State.PARTIAL);
    }

    @ParameterizedTest
    @CsvSource({"BLIND, BLIND, shop.orders: why", "PARTIAL, WARMING, warming up"})
    void warmingUpHidesNoBlindSubject(Doubt.Kind kind, CheckStatus.State state, String reason) {
        agent.emit(new Gap("", Gap.Reason.TAKEOVER));
        agent.says("k", Facts.ORDERS, Verdict.unknown(new Doubt(kind, "why")));
        assertThat(agent.statusAfter(1))
                .extracting(CheckStatus::state, CheckStatus::reason)
                .containsExactly(state, reason);
    }

    @ParameterizedTest
    @EnumSource(Doubt.Kind.class)
    void aDetectorThatFiresStillSaysThatItsSourceIsBlind(Doubt.Kind kind) {
        agent.says(
                "k",
                Facts.ORDERS,
                ScriptedEngine.firing(ScriptedEngine.diagnosis("k", Facts.ORDERS, Severity.WARNING))
                        .and(Verdict.unknown(new Doubt(kind, "why"))));
        agent.blind("stream", "a");
        CheckStatus status = agent.statusAfter(1);
        assertThat(List.of(status.state(), status.reason(), status.isBlind()))
                .containsExactly(CheckStatus.State.FIRING, "stream: away (a)", true);
    }

    @Test
    void aDetectorThatFiresIsNotSaidToWarmUp() {
        agent.emit(new Gap("", Gap.Reason.TAKEOVER));
        agent.fires("k", Facts.ORDERS, Severity.WARNING);
        assertThat(agent.statusAfter(1).reason()).isEmpty();
    }

    @Test
    void anEvictedSubjectIsUnknownForAMinute() {
        agent.emit(new Coverage("sweep", 1, 2), new Coverage("sweep", 2, 2));
        assertThat(agent.statusAfter(61).reason())
                .isEqualTo("tenants.c1: partly forgotten, to stay within the memory limit");
        assertThat(agent.stateAfter(1)).isEqualTo(CheckStatus.State.FINE);
    }

    @Test
    void ofTwoLastingDoubtsTheLongerStays() {
        agent.scripts.put(
                "k",
                assessment -> IntStream.of(5, 20, 10)
                        .forEach(seconds -> assessment.missed(Facts.ORDERS, "for " + seconds, ofSeconds(seconds))));
        agent.after(1);
        agent.scripts.clear();
        assertThat(agent.statusAfter(20).reason()).isEqualTo("shop.orders: for 20");
    }

    @Test
    void theClusterStandsForTooManyLastingDoubts() {
        agent.scripts.put(
                "k",
                assessment -> IntStream.range(0, 1000)
                        .forEach(i ->
                                assessment.missed(ScriptedEngine.collection(i), "lost", ofSeconds(i == 500 ? 30 : 5))));
        assertThat(agent.statusAfter(1).unjudged().count()).isEqualTo(201);
        agent.scripts.clear();
        assertThat(agent.statusAfter(30).reason()).isEqualTo("the cluster: lost");
        assertThat(agent.stateAfter(1)).isEqualTo(CheckStatus.State.FINE);
    }

    static Stream<Arguments> missed() {
        return Stream.of(
                Arguments.of(new ShardId("b"), 0), Arguments.of(Facts.ORDERS, 1), Arguments.of(Subject.CLUSTER, 1));
    }

    @ParameterizedTest
    @MethodSource("missed")
    void steadyDoubtsAboutOtherCollectionsHoldNoFindingOpen(Subject last, int open) {
        agent.fires("k", Facts.ORDERS, Severity.WARNING);
        agent.after(1);
        agent.scripts.put("k", assessment -> {
            IntStream.range(0, 300)
                    .forEach(i -> assessment.missed(ScriptedEngine.collection(i), "lost", ofSeconds(60)));
            assessment.missed(last, "lost", ofSeconds(60));
            assessment.judge(Facts.ORDERS, Verdict.CLEAR);
        });
        assertThat(agent.after(20).findings()).hasSize(open);
    }
}
