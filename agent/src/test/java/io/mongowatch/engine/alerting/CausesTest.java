package io.mongowatch.engine.alerting;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Detectors;
import io.mongowatch.detect.Facts;
import io.mongowatch.engine.ScriptedEngine;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Severity;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.Subject;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class CausesTest {
    private final ScriptedEngine agent = new ScriptedEngine(
            ScriptedEngine.spec("effect", DetectorSpec.Scope.SHARD)
                    .causedBy("cause", "rival")
                    .build(),
            ScriptedEngine.spec("cause", DetectorSpec.Scope.SHARD)
                    .causedBy("root")
                    .build(),
            ScriptedEngine.spec("rival", DetectorSpec.Scope.SHARD).build(),
            ScriptedEngine.spec("root", DetectorSpec.Scope.SHARD).build());

    private static Diagnosis.Builder cause(Subject subject) {
        return ScriptedEngine.diagnosis("cause", subject, Severity.WARNING);
    }

    private static Diagnosis.Builder effect(Subject subject) {
        return ScriptedEngine.diagnosis("effect", subject, Severity.CRITICAL);
    }

    private static Diagnosis.Builder storm(double documentsPerSecond) {
        return cause(Facts.ORDERS)
                .with(EvidenceKeys.OPLOG_BYTES, 1000.0)
                .with(EvidenceKeys.DOCUMENT_COUNT, 100.0)
                .with(EvidenceKeys.DOCUMENT_RATE, documentsPerSecond);
    }

    private static Diagnosis.Builder writtenBy(String namespace) {
        return effect(new ShardId("a"))
                .with(EvidenceKeys.TOP_WRITERS, Map.of(namespace, 100.0))
                .with(EvidenceKeys.MAIN_WRITER, namespace);
    }

    static Stream<Arguments> links() {
        ShardId shard = new ShardId("a");
        DocumentId document = new DocumentId(Facts.ORDERS, Facts.key("{_id: 1}"));
        Diagnosis.Builder oplog = effect(shard).with(EvidenceKeys.OPLOG_RATE, 100.0);
        Diagnosis.Builder majority = effect(shard).with(EvidenceKeys.CAUSE, "lost_majority");
        String coincidence = "POSSIBLE only that both are happening now, on the same shard";
        return Stream.of(
                Arguments.of(cause(new ShardId("b")), effect(shard), ""),
                Arguments.of(cause(shard), effect(shard), coincidence),
                Arguments.of(cause(shard), effect(Subject.CLUSTER), coincidence),
                Arguments.of(
                        cause(shard).with(EvidenceKeys.CAUSE, "lost_majority"),
                        majority,
                        "LIKELY the same shard and cause"),
                Arguments.of(cause(shard).with(EvidenceKeys.CAUSE, "down"), majority, coincidence),
                Arguments.of(
                        cause(shard).with(EvidenceKeys.OPLOG_RATE, 50.0),
                        oplog,
                        "LIKELY it writes most of this shard's oplog"),
                Arguments.of(storm(5), oplog, "LIKELY it writes most of this shard's oplog"),
                Arguments.of(storm(4.9), oplog, coincidence),
                Arguments.of(
                        storm(5),
                        writtenBy("shop.orders").with(EvidenceKeys.OPLOG_RATE, 100.0),
                        "LIKELY it writes most of this shard's oplog"),
                Arguments.of(storm(5), writtenBy("shop.users").with(EvidenceKeys.OPLOG_RATE, 100.0), coincidence),
                Arguments.of(
                        storm(5),
                        writtenBy("shop.orders"),
                        "LIKELY it writes most of this shard's oplog, and began just before"),
                Arguments.of(storm(5).since(0), writtenBy("shop.orders"), coincidence),
                Arguments.of(storm(5), writtenBy("shop.orders").since(0), coincidence),
                Arguments.of(storm(5), writtenBy("shop.users"), coincidence),
                Arguments.of(cause(ScriptedEngine.collection(1)), effect(Facts.ORDERS), ""),
                Arguments.of(cause(document), effect(Facts.ORDERS), "LIKELY the same collection"),
                Arguments.of(cause(document), effect(document), "LIKELY the same document"),
                Arguments.of(cause(Facts.ORDERS), effect(document), ""),
                Arguments.of(cause(new DocumentId(Facts.ORDERS, Facts.key("{_id: 2}"))), effect(document), ""));
    }

    private String link(Diagnosis.Builder cause, Diagnosis.Builder effect) {
        agent.says("cause", Subject.CLUSTER, ScriptedEngine.firing(cause));
        agent.says("effect", Subject.CLUSTER, ScriptedEngine.firing(effect));
        return agent.after(1).findings().stream()
                .flatMap(finding -> Stream.ofNullable(finding.cause()))
                .map(found -> found.confidence() + " " + found.basis())
                .collect(joining());
    }

    @ParameterizedTest
    @MethodSource("links")
    void aLinkSaysWhatItRestsOn(Diagnosis.Builder cause, Diagnosis.Builder effect, String link) {
        assertThat(link(cause, effect)).isEqualTo(link);
    }

    @Test
    void redactedKeysMakeALinkOnlyPossible() {
        agent.redact = true;
        agent.restart();
        DocumentId document = new DocumentId(Facts.ORDERS, Facts.key("{_id: 1}"));
        assertThat(link(cause(document), effect(document)))
                .isEqualTo("POSSIBLE the same collection; the keys are redacted");
    }

    @Test
    void aLikelyCauseBeatsAPossibleOne() {
        ShardId shard = new ShardId("a");
        agent.says(
                "rival",
                shard,
                ScriptedEngine.firing(
                        ScriptedEngine.diagnosis("rival", shard, Severity.INFO).with(EvidenceKeys.CAUSE, "down")));
        assertThat(link(cause(shard), effect(shard).with(EvidenceKeys.CAUSE, "down")))
                .startsWith("LIKELY");
    }

    @Test
    void aStoryIsToldFromItsRootAndRanksByItsWorstFinding() {
        agent.fires("rival", ScriptedEngine.collection(1), Severity.WARNING);
        agent.fires("root", Facts.ORDERS, Severity.INFO);
        agent.fires("cause", Facts.ORDERS, Severity.INFO);
        agent.fires("effect", Facts.ORDERS, Severity.CRITICAL);
        List<Finding> findings = agent.after(1).findings();
        assertThat(findings).extracting(Finding::kind).containsExactly("root", "cause", "effect", "rival");
        assertThat(findings.get(2).cause().id()).isEqualTo(findings.get(1).id());
    }

    @Test
    void ofEqualFindingsTheOneNearestItsLimitLeadsAndAgeDoesNotCount() {
        agent.fires("root", new ShardId("a"), Severity.WARNING);
        agent.after(1);
        agent.fires("rival", new ShardId("b"), Severity.WARNING);
        agent.says(
                "cause",
                Facts.ORDERS,
                ScriptedEngine.firing(cause(Facts.ORDERS).with(EvidenceKeys.SECONDS_TO_LIMIT, 900.0)));
        assertThat(agent.after(1).findings()).extracting(Finding::kind).containsExactly("cause", "rival", "root");
    }

    /** A story without a root would overflow the stack in every tick. */
    @Test
    void noKindsOfFindingExplainEachOtherInACircle() {
        Map<String, List<String>> left =
                Detectors.specs().stream().collect(Collectors.toMap(DetectorSpec::kind, DetectorSpec::causedBy));
        assertThat(left.values()).allMatch(left.keySet()::containsAll);
        for (int rounds = left.size(); rounds > 0; rounds--) {
            Set<String> kinds = Set.copyOf(left.keySet());
            left.values().removeIf(causes -> Collections.disjoint(causes, kinds));
        }
        assertThat(left).isEmpty();
    }
}
