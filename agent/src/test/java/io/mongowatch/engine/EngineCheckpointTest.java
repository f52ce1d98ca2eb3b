package io.mongowatch.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Facts;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Point;
import io.mongowatch.model.Role;
import io.mongowatch.model.Severity;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.Subject;
import io.mongowatch.model.collection.TrackedDocument;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class EngineCheckpointTest {
    private static final DocumentId DOCUMENT = new DocumentId(Facts.ORDERS, Facts.key("{_id: 'secret'}"));

    private final ScriptedEngine agent = new ScriptedEngine(ScriptedEngine.spec("k", DetectorSpec.Scope.DOCUMENT)
            .uses(TrackedDocument.class)
            .build());

    private static TrackedDocument tracked(long atMillis) {
        return new TrackedDocument(Facts.ORDERS, DOCUMENT.key(), "a", "items", List.of(new Point(atMillis, 5)), 0);
    }

    static Stream<Arguments> subjects() {
        return Stream.of(
                Arguments.of(DetectorSpec.Scope.CLUSTER, Subject.CLUSTER),
                Arguments.of(DetectorSpec.Scope.SHARD, new ShardId("a")),
                Arguments.of(DetectorSpec.Scope.MEMBER, new MemberId("a", "a:1")),
                Arguments.of(DetectorSpec.Scope.COLLECTION, Facts.ORDERS),
                Arguments.of(DetectorSpec.Scope.DOCUMENT, DOCUMENT));
    }

    @ParameterizedTest
    @MethodSource("subjects")
    void aRestoredFindingStaysUntilItsOwnSubjectIsClear(DetectorSpec.Scope scope, Subject subject) {
        ScriptedEngine scoped =
                new ScriptedEngine(ScriptedEngine.spec("k", scope).build());
        scoped.fires("k", subject, Severity.WARNING);
        List<Finding> before = scoped.after(10).findings();
        scoped.says("k", new ShardId("b"), Verdict.CLEAR);
        scoped.restart();
        assertThat(ScriptedEngine.essence(scoped.after(60).findings()))
                .hasSize(1)
                .isEqualTo(ScriptedEngine.essence(before));
        scoped.says("k", subject, Verdict.CLEAR);
        List<Finding> resolved = scoped.after(15).resolved();
        scoped.restart();
        assertThat(scoped.after(1).resolved()).hasSize(1).isEqualTo(resolved);
    }

    @Test
    void anUndecidedAgentKeepsWhatWasSaved() {
        agent.scripts.put("k", assessment -> {
            assessment.track(tracked(1000));
            assessment.judge(
                    DOCUMENT, ScriptedEngine.firing(ScriptedEngine.diagnosis("k", DOCUMENT, Severity.WARNING)));
        });
        agent.after(1);
        EngineCheckpoint saved = agent.engine().checkpoint();
        agent.start(saved, Role.UNDECIDED);
        agent.after(60);
        assertThat(agent.engine().checkpoint())
                .usingRecursiveComparison()
                .ignoringFields("open.alerting.dueAt")
                .isEqualTo(saved);
        assertThat(saved.open()).hasSize(1);
        agent.engine().assume(ScriptedEngine.STANDBY);
        agent.after(1);
        assertThat(agent.engine().checkpoint().open()).isEmpty();
        assertThat(agent.engine().checkpoint().documents()).isEmpty();
        assertThat(agent.handedBack).isEmpty();
    }

    @Test
    void findingsOfAnUnknownKindAreLeftBehind() {
        List<Finding> saved = List.of(Finding.opened(
                ScriptedEngine.diagnosis("newer", DOCUMENT, Severity.WARNING).confirmedBy(Confirm.of("")),
                Instant.EPOCH));
        agent.start(EngineCheckpoint.EMPTY.with(saved, saved, List.of()), ScriptedEngine.WATCHER);
        assertThat(agent.engine().checkpoint()).isEqualTo(EngineCheckpoint.EMPTY);
    }

    @Test
    void timesAreSavedOnTheWallClockAndComeBackOnTheAgents() {
        agent.wallAheadMillis = 300_000;
        agent.fires("k", DOCUMENT, Severity.WARNING);
        agent.after(1);
        long opened = agent.millis();
        List<Long> starts = new ArrayList<>();
        agent.scripts.put("k", assessment -> {
            assessment.track(tracked(1000));
            assessment.findings().all().forEach(finding -> starts.add(finding.startedMillis()));
        });
        agent.after(1);
        assertThat(agent.engine().checkpoint().documents()).containsExactly(tracked(301_000));
        agent.restart();
        agent.after(1);
        assertThat(agent.handedBack).containsExactly(tracked(1000));
        assertThat(starts).containsExactly(opened, opened);
    }

    @Test
    void aRestartWithRedactionShowsAndSavesNoKey() {
        agent.fires("k", DOCUMENT, Severity.WARNING);
        agent.after(1);
        List<Finding> saved = agent.engine().checkpoint().open();
        agent.redact = true;
        agent.start(EngineCheckpoint.EMPTY.with(saved, saved, List.of(tracked(1000))), Role.UNDECIDED);
        assertThat(agent.after(1).toString() + agent.engine().checkpoint())
                .contains("[redacted]")
                .doesNotContain("secret");
        assertThat(agent.engine().checkpoint().documents()).isEmpty();
    }
}
