package io.mongowatch.engine.alerting;

import static io.mongowatch.finding.EvidenceKeys.MEASURED_SHARE;
import static io.mongowatch.finding.EvidenceKeys.SECONDS_TO_LIMIT;
import static io.mongowatch.finding.EvidenceKeys.SIZE_BYTES;
import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Severity.INFO;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Facts;
import io.mongowatch.engine.ScriptedEngine;
import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.finding.AlertRule;
import io.mongowatch.finding.Alerting.Raised;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.Outcome;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Unit;
import io.mongowatch.model.collection.CollectionGone;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What breaks through a mute, and what becomes of the alert of a finding that is quietened. */
class MutesTest {
    private static final DocumentId DOCUMENT = new DocumentId(Facts.ORDERS, Facts.key("{_id: 1}"));
    private static final EvidenceKey<Double> REFUSED = EvidenceKey.amount("refused_writes", Unit.COUNT);
    private static final String UNTIL_WORSE = "mute: {namespace: shop, until: worse}";
    private static final String PLAIN = "mute: {namespace: shop}";

    private final ScriptedEngine agent = new ScriptedEngine(
            ScriptedEngine.spec("k", DetectorSpec.Scope.COLLECTION)
                    .sizedBy(SIZE_BYTES)
                    .build(),
            ScriptedEngine.spec("share", DetectorSpec.Scope.COLLECTION)
                    .sizedBy(MEASURED_SHARE)
                    .build());

    @BeforeEach
    void warmUp() {
        agent.after(10);
    }

    private static Diagnosis.Builder document(double mebibytes) {
        return ScriptedEngine.diagnosis("k", DOCUMENT, CRITICAL).with(SIZE_BYTES, mebibytes * MIB);
    }

    /** Like a real detector, it says nothing of a collection for which it is off. */
    private Finding see(Diagnosis.Builder fault) {
        Verdict verdict = ScriptedEngine.firing(fault);
        return judge(verdict.firing().get(0).kind(), verdict, 2).get(0);
    }

    private List<Finding> judge(String kind, Verdict verdict, int seconds) {
        agent.scripts.put(kind, assessment -> {
            if (assessment.covers(Facts.ORDERS)) {
                assessment.judge(DOCUMENT, verdict);
            }
        });
        Snapshot snapshot = agent.after(seconds);
        return Stream.concat(snapshot.findings().stream(), snapshot.muted().stream())
                .toList();
    }

    @ParameterizedTest
    @CsvSource({
        "12.5, 3000, 0, ''",
        "12.5, 800, 0, its deadline is much nearer",
        "13.8, 3000, 0, half of the room that was left is gone",
        "16, 0, 0, it has reached its limit",
        "11.4, 3600, 7, the server now refuses work"
    })
    void aDocumentThatCannotGrowByHalfStillGetsWorse(double size, double secondsLeft, double refused, String why) {
        agent.settings(UNTIL_WORSE);
        assertThat(see(document(11.4).with(SECONDS_TO_LIMIT, 3600.0)).alerting().on())
                .isFalse();
        agent.restart();
        Finding later = see(document(size).with(SECONDS_TO_LIMIT, secondsLeft).with(REFUSED, refused));
        assertThat(later.alerting().on()).isEqualTo(!why.isEmpty());
        assertThat(
                        later.alerting().outgrown() == null
                                ? ""
                                : later.alerting().outgrown().why())
                .isEqualTo(why);
    }

    @ParameterizedTest
    @CsvSource({
        "share, 0.8, 0.85, false",
        "share, 0.8, 0.95, true",
        "share, 0.97, 1, false",
        "free_bytes, 1000, 600, false",
        "free_bytes, 1000, 400, true",
        "window_seconds, 7200, 3000, true"
    })
    void whatHasACapOrNoSizeIsWorseWhenHalfItsRoomIsGone(String figure, double before, double after, boolean worse) {
        EvidenceKey<Double> key = EvidenceKey.amount(figure, Unit.RATIO);
        agent.settings(UNTIL_WORSE);
        see(ScriptedEngine.diagnosis("share", DOCUMENT, CRITICAL).with(key, before));
        assertThat(see(ScriptedEngine.diagnosis("share", DOCUMENT, CRITICAL).with(key, after))
                        .alerting()
                        .on())
                .isEqualTo(worse);
    }

    @ParameterizedTest
    @CsvSource({"60, false", "0.5, true"})
    void aFirstForecastIsWorseOnlyIfItIsNear(double days, boolean worse) {
        agent.settings(UNTIL_WORSE);
        see(document(9));
        assertThat(see(document(9).with(SECONDS_TO_LIMIT, days * 86_400))
                        .alerting()
                        .on())
                .isEqualTo(worse);
    }

    @Test
    void aPlainMuteHidesGrowthButNotAFailureThatBeganAfterIt() {
        agent.settings(PLAIN);
        see(document(2));
        assertThat(see(document(15.9)).alerting().on()).isFalse();
        assertThat(see(document(16).with(REFUSED, 3.0)).alerting().on()).isTrue();
        assertThat(see(document(16)).alerting().on())
                .as("between two runs of refusals")
                .isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {PLAIN, UNTIL_WORSE})
    void aFindingThatIsAlreadyFailingWhenItIsFoundPagesUntilItIsMutedAnew(String mute) {
        agent.settings(mute);
        assertThat(see(document(16).with(REFUSED, 3.0)).alerting().on()).isTrue();
        agent.settings(mute.replace("}", ", reason: known}"));
        assertThat(see(document(16).with(REFUSED, 9.0)).alerting().on()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"[OLD, {kind: k, until: worse}]", "[{kind: k, until: worse}, OLD]", "[OLD, OLD]"})
    void anyNewMuteAcceptsAFindingThatHasOutgrownAnOldOne(String mutes) {
        agent.settings(UNTIL_WORSE);
        see(document(2));
        assertThat(see(document(4)).alerting().on()).isTrue();
        agent.settings("mute: " + mutes.replace("OLD", "{namespace: shop, until: worse}"));
        assertThat(see(document(4)).alerting().on()).isFalse();
        assertThat(see(document(8)).alerting().on()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                PLAIN,
                UNTIL_WORSE,
                "expect: {kind: k}",
                "detectors: {k: {severity: info}}",
                "detectors: {k: {enabled: false}}",
                "overrides: {namespace: shop, detectors: {k: {enabled: false}}}"
            })
    void anAlertThatIsQuietenedIsHeldUntilItsFaultEnds(String settings) {
        Verdict fault = ScriptedEngine.firing(document(9).alerts(AlertRule.AT_ONCE));
        assertThat(judge("k", fault, 2).get(0).alerting().raised()).containsExactly(new Raised(CRITICAL, 0, false));
        agent.settings(settings);
        judge("k", fault, 70);
        agent.restart();
        assertThat(judge("k", fault, 70)).singleElement().satisfies(finding -> {
            assertThat(finding.alerting().on()).isFalse();
            assertThat(finding.alerting().raised()).containsExactly(new Raised(CRITICAL, 0, true));
        });
        assertThat(judge("k", Verdict.CLEAR, 20)).isEmpty();
        assertThat(agent.last().resolved().get(0).episode().end().outcome()).isEqualTo(Outcome.CLEARED);
    }

    @Test
    void aDetectorThatRunsOnForAnAlertIsOffAndFindsNothingNew() {
        see(document(9));
        agent.turn("k", false);
        Namespace other = ScriptedEngine.collection(1);
        agent.scripts.put("k", assessment -> {
            assessment.judge(DOCUMENT, ScriptedEngine.firing(document(9)));
            assessment.judge(other, ScriptedEngine.firing(ScriptedEngine.diagnosis("k", other, CRITICAL)));
        });
        assertThat(agent.stateAfter(20)).isEqualTo(CheckStatus.State.OFF);
        assertThat(agent.last().findings()).isEmpty();
        assertThat(agent.last().muted()).hasSize(1);
    }

    @Test
    void theAlertOfAnExcludedCollectionIsHeldForAWeek() {
        see(document(9));
        agent.scripts.clear();
        agent.settings("namespaces: {exclude: shop}");
        agent.emit(new CollectionGone(Facts.ORDERS));
        agent.after(1);
        agent.skip(Duration.ofDays(6));
        assertThat(agent.after(20).muted().get(0).alerting().held()).hasSize(1);
        agent.skip(Duration.ofDays(1));
        assertThat(agent.after(20).resolved().get(0).episode().end().outcome()).isEqualTo(Outcome.LOST_SIGHT);
    }

    @Test
    void aFindingThatNeverAlertedHoldsNothing() {
        agent.settings(PLAIN);
        assertThat(see(document(9)).alerting().hasAlert()).isFalse();
    }

    @Test
    void aFindingThatOutgrowsItsMuteNeverTakesTheLabelsOfAnEarlierAgentsAlert() {
        agent.settings(UNTIL_WORSE);
        see(document(11.4));
        assertThat(see(document(16)).alerting().raised()).containsExactly(new Raised(CRITICAL, 1, false));
    }

    @Test
    void aHeldFindingThatMustNotifyAgainGetsASecondAlertAndKeepsTheFirst() {
        see(document(11.4));
        agent.settings(UNTIL_WORSE);
        see(document(11.4));
        assertThat(see(document(16)).alerting().raised())
                .containsExactly(new Raised(CRITICAL, 0, true), new Raised(CRITICAL, 1, false));
    }

    @Test
    void aNewFaultBesideAHeldAlertGetsAnAlertOfItsOwn() {
        agent.settings("mute: {id: '" + see(document(11.4)).id() + "'}");
        agent.after(1);
        DocumentId other = new DocumentId(Facts.ORDERS, Facts.key("{_id: 2}"));
        agent.fires("k", other, CRITICAL);
        assertThat(agent.after(2).findings().get(0).alerting().raised())
                .containsExactly(new Raised(CRITICAL, 1, false));
    }

    @Test
    void aHeldAlertKeepsItsSeverityAndEndsWhenItsDetectorCallsTheFindingContext() {
        see(ScriptedEngine.diagnosis("k", DOCUMENT, WARNING).alerts(AlertRule.AT_ONCE));
        agent.settings(PLAIN);
        agent.after(1);
        assertThat(see(document(9)).alerting().raised()).containsExactly(new Raised(WARNING, 0, true));
        assertThat(judge("k", ScriptedEngine.firing(ScriptedEngine.diagnosis("k", DOCUMENT, INFO)), 61)
                        .get(0)
                        .alerting()
                        .raised())
                .isEmpty();
    }
}
