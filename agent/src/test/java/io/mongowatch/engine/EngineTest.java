package io.mongowatch.engine;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Facts;
import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Coverage;
import io.mongowatch.model.NamespacePattern;
import io.mongowatch.model.Point;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Role;
import io.mongowatch.model.Severity;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.model.Subject;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.Unit;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.SweepPass;
import io.mongowatch.model.member.RouterStatus;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Roles, reloads, clocks and failing detectors. */
class EngineTest {
    private final ScriptedEngine agent = new ScriptedEngine(
            ScriptedEngine.spec("k", DetectorSpec.Scope.COLLECTION)
                    .uses(Probe.SampleKeys.class)
                    .build(),
            DetectorSpec.of("local", "", DetectorSpec.Scope.CLUSTER)
                    .needs(RouterStatus.class)
                    .build());

    private List<CheckStatus.State> states(int seconds) {
        return agent.after(seconds).detectors().stream().map(CheckStatus::state).toList();
    }

    private void holdForTenSeconds() {
        agent.scripts.put(
                "k",
                assessment -> assessment.judge(
                        Facts.ORDERS,
                        assessment.when(
                                new FindingId("k", List.of(Facts.ORDERS)),
                                true,
                                ofSeconds(10),
                                assessment.now(),
                                () -> ScriptedEngine.diagnosis("k", Facts.ORDERS, Severity.WARNING)
                                        .confirmedBy(Confirm.of("")))));
    }

    @Test
    void aDetectorThatThrowsIsBlindForAMinuteAndStopsNoOther() {
        agent.fires("local", Subject.CLUSTER, Severity.WARNING);
        agent.scripts.put("k", assessment -> {
            throw new IllegalStateException();
        });
        assertThat(states(3)).containsExactly(CheckStatus.State.BLIND, CheckStatus.State.FIRING);
        assertThat(agent.series("detector_errors_total")).isEqualTo(Map.of("k", 3.0, "local", 0.0));
        agent.scripts.remove("k");
        assertThat(agent.statusAfter(59).reason()).isEqualTo("the detector failed; see the log");
        assertThat(agent.stateAfter(1)).isEqualTo(CheckStatus.State.FINE);
    }

    @Test
    void aDetectorThatKeepsThrowingDoesNotRepeatItsProbe() {
        agent.scripts.put("k", assessment -> {
            assessment.ask(new Probe.SampleKeys(Facts.ORDERS));
            throw new IllegalStateException();
        });
        agent.after(30);
        assertThat(agent.sent).hasSize(1);
    }

    static Stream<Consumer<Assessment>> undeclared() {
        return Stream.of(
                assessment -> assessment.read(Catalog.class),
                Assessment::streams,
                assessment -> assessment.recall(SweepPass.class, Facts.ORDERS, Optional.of(1)),
                assessment -> assessment.ask(new Probe.FindScatter()),
                assessment -> assessment.askForDetail(new Probe.FindScatter()));
    }

    @ParameterizedTest
    @MethodSource("undeclared")
    void aDetectorThatReadsOrAsksWhatItHasNotDeclaredIsBlind(Consumer<Assessment> script) {
        agent.scripts.put("local", script);
        assertThat(states(10)).containsExactly(CheckStatus.State.FINE, CheckStatus.State.BLIND);
        assertThat(agent.sent).isEmpty();
    }

    @Test
    void aDetectorTurnedOnByAReloadWarmsUp() {
        agent.fires("k", Facts.ORDERS, Severity.WARNING);
        agent.after(10);
        agent.turn("k", false);
        Snapshot off = agent.after(60);
        assertThat(off.detectors().get(0).state()).isEqualTo(CheckStatus.State.OFF);
        assertThat(List.of(off.findings(), off.resolved())).allMatch(List::isEmpty);
        agent.scripts.clear();
        agent.turn("k", true);
        assertThat(agent.stateAfter(5)).isEqualTo(CheckStatus.State.WARMING);
        assertThat(agent.stateAfter(1)).isEqualTo(CheckStatus.State.FINE);
    }

    @Test
    void aReloadWarmsUpAgainOnlyIfOtherCollectionsAreCovered() {
        agent.after(10);
        agent.reload(List.of(), List.of(new Tuning.Rule(null, "k", "limit", 3)), List.of());
        assertThat(agent.stateAfter(1)).isEqualTo(CheckStatus.State.FINE);
        agent.reload(List.of(new NamespacePattern("logs")), List.of(), List.of());
        assertThat(agent.stateAfter(1)).isEqualTo(CheckStatus.State.WARMING);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theTimeInWhichADetectorDidNotRunIsNoPartOfAHold(boolean standby) {
        holdForTenSeconds();
        agent.after(3);
        if (standby) {
            agent.engine().assume(ScriptedEngine.STANDBY);
        } else {
            agent.turn("k", false);
        }
        agent.after(60);
        if (standby) {
            agent.engine().assume(ScriptedEngine.WATCHER);
        } else {
            agent.turn("k", true);
        }
        assertThat(agent.after(10).findings()).isEmpty();
        assertThat(agent.after(1).findings()).hasSize(1);
    }

    @Test
    void aStandbyDropsTheClustersFindingsWithoutResolvingThemAndKeepsItsOwn() {
        agent.fires("k", Facts.ORDERS, Severity.WARNING);
        agent.fires("local", Subject.CLUSTER, Severity.WARNING);
        agent.after(1);
        agent.engine().assume(ScriptedEngine.STANDBY);
        Snapshot snapshot = agent.after(30);
        assertThat(snapshot.findings()).extracting(Finding::kind).containsExactly("local");
        assertThat(snapshot.resolved()).isEmpty();
        assertThat(snapshot.detectors().get(0))
                .isEqualTo(new CheckStatus("k", CheckStatus.State.STANDBY, "standby; the watcher is other"));
        assertThat(agent.series("collector_success")).containsOnlyKeys("topology", "router");
    }

    @Test
    void aNewWatcherTrustsNothingFromItsEarlierTurn() {
        agent.emit(Facts.sharded("a"), Facts.catalog(Facts.ORDERS), new Coverage("sweep", 1, 1));
        agent.after(60);
        agent.engine().assume(ScriptedEngine.STANDBY);
        agent.after(1);
        agent.engine().assume(ScriptedEngine.WATCHER);
        agent.silent.add("stream");
        Snapshot snapshot = agent.after(6);
        assertThat(snapshot.detectors())
                .extracting(CheckStatus::state)
                .containsExactly(CheckStatus.State.WARMING, CheckStatus.State.FINE);
        assertThat(snapshot.coverage()).isEmpty();
        assertThat(snapshot.topology()).isEqualTo(Facts.sharded("a"));
        assertThat(agent.series("watching_seconds")).containsEntry("", 6.0);
    }

    @ParameterizedTest
    @CsvSource({"FINE, WARMING", "BLIND, BLIND"})
    void anUndecidedAgentIsBlindOnlyIfTheDatabaseIsAway(SourceHealth.State topology, CheckStatus.State state) {
        agent.start(EngineCheckpoint.EMPTY, Role.UNDECIDED);
        agent.health("topology", "", topology, "away");
        assertThat(agent.stateAfter(60)).isEqualTo(state);
    }

    @ParameterizedTest
    @ValueSource(ints = {-300, 0, 300})
    void steppingTheWallClockChangesNoVerdict(int seconds) {
        for (int second = 1; second <= 60; second++) {
            // The steps fall in the warm-up, a quiet time, the hold and the wait before a finding resolves.
            if (Set.of(3, 8, 15, 40).contains(second)) {
                agent.wallAheadMillis += seconds * 1000L;
            }
            if (second == 11) {
                holdForTenSeconds();
            } else if (second == 31) {
                agent.says("k", Facts.ORDERS, Verdict.CLEAR);
            }
            CheckStatus.State expected = second <= 5 || (second > 10 && second <= 20)
                    ? CheckStatus.State.WARMING
                    : second > 20 && second < 45 ? CheckStatus.State.FIRING : CheckStatus.State.FINE;
            assertThat(agent.stateAfter(1)).as("at %d s", second).isEqualTo(expected);
        }
        assertThat(agent.after(1).at().toEpochMilli()).isEqualTo(agent.wallMillis());
    }

    @Test
    void aChartIsShownOnTheWallClock() {
        agent.wallAheadMillis = 300_400;
        agent.says(
                "k",
                Facts.ORDERS,
                ScriptedEngine.firing(ScriptedEngine.diagnosis("k", Facts.ORDERS, Severity.WARNING)
                        .chart(new Chart.Series("", Unit.BYTES, List.of(new Point(1000, 1))))));
        assertThat(agent.after(1).findings().get(0).diagnosis().chart())
                .isEqualTo(new Chart.Series("", Unit.BYTES, List.of(new Point(301_000, 1))));
    }
}
