package io.mongowatch.engine.alerting;

import static io.mongowatch.finding.EvidenceKeys.APP_NAME;
import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_COUNT;
import static io.mongowatch.finding.EvidenceKeys.OPLOG_RATE;
import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Severity.INFO;
import static io.mongowatch.model.Severity.WARNING;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Facts;
import io.mongowatch.engine.EngineCheckpoint;
import io.mongowatch.engine.ScriptedEngine;
import io.mongowatch.engine.lifecycle.PastReport;
import io.mongowatch.engine.lifecycle.Watch;
import io.mongowatch.finding.AlertRule;
import io.mongowatch.finding.Alerting;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Episode;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.Outcome;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.ClusterEvent;
import io.mongowatch.model.Severity;
import io.mongowatch.model.ShardId;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.function.Function;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The table of who is told, through the real engine. The kind {@code job} can cause the harm {@code lag}. */
class AlertPolicyTest {
    private static final ShardId SHARD = new ShardId("a");

    private final ScriptedEngine agent = new ScriptedEngine(
            ScriptedEngine.spec("job", DetectorSpec.Scope.COLLECTION)
                    .sizedBy(DOCUMENT_COUNT)
                    .build(),
            ScriptedEngine.spec("lag", DetectorSpec.Scope.SHARD)
                    .causedBy("job")
                    .asHarm()
                    .build());
    private String application = "billing";

    @BeforeEach
    void warmUp() {
        agent.after(10);
    }

    private Diagnosis.Builder job(Severity severity, AlertRule rule, double size) {
        return ScriptedEngine.diagnosis("job", Facts.ORDERS, severity)
                .summary("It runs.")
                .alerts(rule)
                .with(DOCUMENT_COUNT, size)
                .with(OPLOG_RATE, 60.0)
                .with(APP_NAME, application)
                .with(EvidenceKeys.USER, "etl@admin");
    }

    private Finding run(Diagnosis.Builder job, int seconds) {
        agent.says("job", Facts.ORDERS, ScriptedEngine.firing(job));
        agent.after(1);
        // Two rounds a minute keep days of it quick.
        for (int left = seconds - 1; left > 0; left -= 30) {
            agent.skip(ofSeconds(Math.min(left, 30) - 1));
            agent.after(1);
        }
        return agent.last().findings().stream()
                .filter(finding -> finding.kind().equals("job"))
                .findFirst()
                .orElseThrow();
    }

    private Finding storm(double size) {
        return run(job(WARNING, AlertRule.AT_ONCE, size), 5);
    }

    private void stopFor(Duration time) {
        agent.says("job", Facts.ORDERS, Verdict.CLEAR);
        assertThat(agent.after(26).findings()).isEmpty();
        agent.skip(time.minusSeconds(36));
        agent.after(10);
    }

    private void harm(double shardOplogRate) {
        agent.says(
                "lag",
                SHARD,
                ScriptedEngine.firing(
                        ScriptedEngine.diagnosis("lag", SHARD, WARNING).with(OPLOG_RATE, shardOplogRate)));
    }

    @ParameterizedTest
    @CsvSource({
        "CRITICAL, WHEN_LASTING, 1, true",
        "INFO, AT_ONCE, 3600, false",
        "WARNING, WHEN_LASTING, 600, false",
        "WARNING, WHEN_LASTING, 601, true",
        "WARNING, AT_ONCE, 1, true",
        "WARNING, WHEN_UNPRECEDENTED, 3600, false",
        "WARNING, NEVER, 3600, false"
    })
    void eachRowOfThePolicy(Severity severity, AlertRule rule, int seconds, boolean alerts) {
        Finding finding = run(job(severity, rule, 100), seconds);
        assertThat(finding.alerting().on()).isEqualTo(alerts);
        assertThat(finding.alerting().reason()).isNotEmpty();
    }

    @Test
    void aWaitingFindingSaysWhenItWillAlertCountedFromItsOnset() {
        Finding finding = run(job(WARNING, AlertRule.WHEN_LASTING, 1).since(agent.millis() - 29_000), 1);
        assertThat(finding.episode().detectedAt()).isEqualTo(finding.startedAt().plusSeconds(30));
        assertThat(finding.alerting().dueAt()).isEqualTo(finding.startedAt().plusSeconds(600));
    }

    @Test
    void aPauseNeitherCountsNorResetsTheWait() {
        run(job(WARNING, AlertRule.WHEN_LASTING, 1), 400);
        assertThat(run(job(WARNING, AlertRule.WHEN_LASTING, 1).paused(true), 3600)
                        .alerting()
                        .on())
                .isFalse();
        assertThat(run(job(WARNING, AlertRule.WHEN_LASTING, 1), 195).alerting().on())
                .isFalse();
        assertThat(run(job(WARNING, AlertRule.WHEN_LASTING, 1), 10).alerting().on())
                .isTrue();
        assertThat(run(job(WARNING, AlertRule.WHEN_LASTING, 1).paused(true), 3600)
                        .alerting()
                        .on())
                .isTrue();
    }

    @ParameterizedTest
    @CsvSource({"9, true", "11, false"})
    void theWaitCarriesIntoTheNextEpisodeAfterAShortRest(int minutes, boolean alerts) {
        Finding first = run(job(WARNING, AlertRule.WHEN_LASTING, 1), 400);
        stopFor(ofMinutes(minutes));
        agent.restart();
        Finding second = run(job(WARNING, AlertRule.WHEN_LASTING, 1), 210);
        assertThat(second.episode().id()).isNotEqualTo(first.episode().id());
        assertThat(second.alerting().on()).isEqualTo(alerts);
    }

    @Test
    void downtimeIsAGapAndNoPause() {
        Finding before = run(job(WARNING, AlertRule.WHEN_LASTING, 1), 60);
        agent.engine().takeRecords();
        agent.skip(ofMinutes(20));
        agent.restart();
        Finding after = run(job(WARNING, AlertRule.WHEN_LASTING, 1), 1);
        assertThat(after.episode().id()).isEqualTo(before.episode().id());
        assertThat(after.alerting().on()).isTrue();
        assertThat(agent.engine().takeRecords().events()).singleElement().satisfies(gap -> {
            assertThat(gap.kind()).isEqualTo(ClusterEvent.Kind.GAP);
            assertThat(gap.untilMillis().orElseThrow() - gap.atMillis()).isEqualTo(1_201_000);
        });
    }

    @Test
    void timeAloneNeverMakesAnUnseenFindingAlert() {
        run(job(WARNING, AlertRule.WHEN_LASTING, 1), 60);
        agent.says("job", Facts.ORDERS, Verdict.blind("away"));
        agent.skip(Duration.ofHours(1));
        assertThat(agent.after(2).findings().get(0).alerting().on()).isFalse();
    }

    @ParameterizedTest
    @CsvSource({
        "WARNING, WHEN_LASTING, 100, true",
        "WARNING, WHEN_UNPRECEDENTED, 100, true",
        "INFO, WHEN_LASTING, 100, true",
        "WARNING, WHEN_LASTING, 121, false"
    })
    void theLikelyCauseOfHarmAlertsAtOnceEvenIfExpected(
            Severity severity, AlertRule rule, double shardRate, boolean alerts) {
        agent.settings("expect: {kind: job}");
        harm(shardRate);
        assertThat(run(job(severity, rule, 1), 2).alerting().on()).isEqualTo(alerts);
        agent.says("lag", SHARD, Verdict.CLEAR);
        Finding later = run(job(severity, rule, 1), 120);
        assertThat(later.alerting().on()).isEqualTo(alerts);
        assertThat(later.severity()).isEqualTo(WARNING);
    }

    @Test
    void aNightlyJobBecomesAHabitOnItsThirdNightAndAlertsAgainWhenItIsHuge() {
        List<Boolean> alerted = new ArrayList<>();
        for (double size : List.of(100.0, 120.0, 90.0, 290.0)) {
            alerted.add(storm(size).alerting().on());
            stopFor(Duration.ofDays(1));
            agent.restart();
            agent.after(10);
        }
        assertThat(alerted).containsExactly(true, true, false, false);
        assertThat(storm(100).alerting().expected()).isEqualTo("a habit: it ran like this on 3 earlier days");
        Finding huge = storm(800);
        assertThat(huge.alerting().on()).isTrue();
        assertThat(huge.summary()).isEqualTo("It runs. That is 8 times its usual size.");
        stopFor(Duration.ofDays(1));
        assertThat(storm(800).alerting().on())
                .as("one freak night is no new habit")
                .isTrue();
    }

    @ParameterizedTest
    @CsvSource({
        "24, 100, billing, false",
        "168, 100, billing, false",
        "24, 100, '', false",
        "5, 100, billing, true",
        "504, 100, billing, true",
        "24, 250, billing, true",
        "24, 100, another, true"
    })
    void aHabitTakesTwoEarlierDaysAtALikeSizeFromTheSameApplication(
            int hoursApart, double secondSize, String third, boolean alerts) {
        storm(100);
        stopFor(Duration.ofHours(hoursApart));
        storm(secondSize);
        stopFor(Duration.ofHours(hoursApart));
        application = third;
        assertThat(storm(100).alerting().on()).isEqualTo(alerts);
    }

    @Test
    void aHabitExcusesNeitherAStateThatGoesOnNorACriticalOne() {
        for (int night = 0; night < 2; night++) {
            run(job(WARNING, AlertRule.WHEN_LASTING, 100), 1200);
            stopFor(Duration.ofDays(1));
        }
        assertThat(run(job(WARNING, AlertRule.WHEN_LASTING, 100), 3500)
                        .alerting()
                        .on())
                .isFalse();
        Finding overlong = run(job(WARNING, AlertRule.WHEN_LASTING, 100), 200);
        assertThat(overlong.alerting().on()).isTrue();
        assertThat(overlong.summary()).endsWith("3 times its usual length.");
        stopFor(Duration.ofDays(1));
        agent.settings("expect: {kind: job}");
        assertThat(run(job(CRITICAL, AlertRule.WHEN_LASTING, 100), 1).alerting().on())
                .isTrue();
    }

    @ParameterizedTest
    @CsvSource({"60, false", "660, true"})
    void aStateFarBeyondItsUsualSizeStillHasToLast(int seconds, boolean alerts) {
        for (int day = 0; day < 2; day++) {
            run(job(WARNING, AlertRule.WHEN_LASTING, 100), 60);
            stopFor(Duration.ofDays(1));
        }
        Finding large = run(job(WARNING, AlertRule.WHEN_LASTING, 800), seconds);
        assertThat(large.summary()).endsWith("8 times its usual size.");
        assertThat(large.alerting().on()).isEqualTo(alerts);
    }

    @ParameterizedTest
    @CsvSource({"6, 0, 100, false", "8, 0, 100, true", "8, 40, 100, false", "8, 30, 100, true"})
    void aMassDeleteAlertsWhenAWeekShowsNothingLikeIt(int days, double earlierSize, double size, boolean alerts) {
        if (earlierSize > 0) {
            run(job(WARNING, AlertRule.WHEN_UNPRECEDENTED, earlierSize), 5);
            stopFor(ofMinutes(1));
        }
        EngineCheckpoint saved = agent.engine().checkpoint();
        agent.skip(Duration.ofDays(9));
        agent.start(
                new EngineCheckpoint(
                        List.of(),
                        List.of(),
                        List.of(),
                        List.of(),
                        saved.habits(),
                        List.of(),
                        new Watch(days * 86_400.0, 1)),
                ScriptedEngine.WATCHER);
        assertThat(run(job(WARNING, AlertRule.WHEN_UNPRECEDENTED, size), 5)
                        .alerting()
                        .on())
                .isEqualTo(alerts);
    }

    @Test
    void onlyTimeInSightCountsAsWatched() {
        agent.after(20);
        agent.skip(Duration.ofDays(8));
        agent.restart();
        agent.after(11);
        agent.blind("topology", "");
        agent.after(50);
        assertThat(agent.engine().checkpoint().watch().seconds()).isEqualTo(39);
    }

    /** The clock starts on a Friday at 08:00 UTC. */
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "kind: job | false",
                "kind: lag | true",
                "namespace: shop | false",
                "namespace: shop.carts | true",
                "app_name: billing | false",
                "app_name: Billing | true",
                "user: etl | false",
                "user: etl@admin | false",
                "user: et | true",
                "kind: job, between: 07:00-09:00 | false",
                "kind: job, between: 09:00-07:00 | true",
                "kind: job, between: 08:30-09:30, timezone: Europe/Berlin | false",
                "kind: job, between: 22:00-09:00, days: thu | false",
                "kind: job, between: 22:00-09:00, days: fri | true",
                "kind: job, days: weekends | true",
                "kind: job, up_to: 100 | false",
                "kind: job, up_to: 99 | true"
            })
    void anExpectRuleExcusesWhatMatchesAllOfIt(String rule, boolean alerts) {
        agent.settings("expect: {reason: the nightly run, " + rule + "}");
        Alerting alerting = storm(100).alerting();
        assertThat(alerting.on()).isEqualTo(alerts);
        assertThat(alerting.expected()).isEqualTo(alerts ? "" : "the nightly run");
    }

    @Test
    void anExpectedJobAlertsPastItsSizeOrItsHours() {
        agent.settings("expect: {kind: job, between: 07:00-08:30, up_to: 200}");
        assertThat(run(job(WARNING, AlertRule.WHEN_LASTING, 100), 1700)
                        .alerting()
                        .on())
                .isFalse();
        assertThat(run(job(WARNING, AlertRule.WHEN_LASTING, 100), 200)
                        .alerting()
                        .on())
                .isTrue();
        stopFor(Duration.ofHours(23));
        assertThat(storm(300).summary()).isEqualTo("It runs. That is more than the 200 expected.");
    }

    @Test
    void anExpectedJobWithNoStatedSizeAlertsAtThreeTimesItsUsualOne() {
        agent.settings("expect: {kind: job}");
        for (int night = 0; night < 2; night++) {
            assertThat(storm(100).alerting().on()).isFalse();
            stopFor(Duration.ofDays(1));
        }
        assertThat(storm(300).alerting().on()).isTrue();
    }

    @Test
    void theUserSetsTheWaitTheSeverityAndTheLabels() {
        agent.settings("{alerts: {after: 1h}, detectors: {job: {alerts: {after: 20s}}}, overrides: [{namespace: "
                + "'*', labels: {team: dba, tier: gold}}, {namespace: shop, labels: {team: shop}}]}");
        assertThat(run(job(WARNING, AlertRule.WHEN_LASTING, 1), 20).alerting().on())
                .isFalse();
        Finding finding = run(job(WARNING, AlertRule.WHEN_LASTING, 1), 1);
        assertThat(finding.alerting().on()).isTrue();
        assertThat(finding.alerting().labels()).isEqualTo(Map.of("team", "shop", "tier", "gold"));
        agent.settings("overrides: {namespace: shop, detectors: {job: {severity: info}}}");
        harm(100);
        Finding quieted = run(job(CRITICAL, AlertRule.WHEN_LASTING, 1), 61);
        assertThat(quieted.severity()).isEqualTo(INFO);
        assertThat(quieted.alerting().on()).isFalse();
    }

    private boolean isMuted(Severity severity, double size) {
        agent.says("job", Facts.ORDERS, ScriptedEngine.firing(job(severity, AlertRule.WHEN_LASTING, size)));
        return agent.after(2).findings().isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"WARNING, 149, true", "WARNING, 150, false", "CRITICAL, 100, false"})
    void anAcceptedFaultIsMutedUntilItIsWorseAcrossEpisodesAndRestarts(Severity severity, double size, boolean muted) {
        agent.settings("mute: {kind: job, until: worse}");
        assertThat(isMuted(WARNING, 100)).isTrue();
        stopFor(Duration.ofDays(1));
        agent.restart();
        assertThat(isMuted(severity, size)).isEqualTo(muted);
        assertThat(isMuted(WARNING, 100)).as("once worse, it stays so").isEqualTo(muted);
    }

    @Test
    void editingAMuteAcceptsTheNewSize() {
        agent.settings("mute: {kind: job, until: worse}");
        assertThat(isMuted(WARNING, 100)).isTrue();
        assertThat(isMuted(WARNING, 200)).isFalse();
        agent.settings("mute: {kind: job, until: worse, reason: still planned}");
        assertThat(isMuted(WARNING, 200)).isTrue();
        assertThat(isMuted(WARNING, 300)).isFalse();
    }

    @Test
    void aStateThatIsFoundAtRestDoesNotAlertOnItsPast() {
        long onset = agent.millis() - 86_400_000;
        assertThat(run(job(WARNING, AlertRule.WHEN_LASTING, 1).since(onset).paused(true), 5)
                        .alerting()
                        .on())
                .isFalse();
        assertThat(run(job(WARNING, AlertRule.WHEN_LASTING, 1).since(onset), 1)
                        .alerting()
                        .on())
                .isTrue();
    }

    @Test
    void aLookBackDoesNotRepeatAnEpisodeThatTheWatchHasSeen() {
        Finding seen = storm(1000);
        stopFor(ofMinutes(1));
        agent.engine().takeRecords();
        Function<Integer, Finding> replayed = offset -> {
            Instant start = seen.startedAt().plusSeconds(offset);
            Episode.Peak peak = new Episode.Peak(WARNING, OptionalDouble.of(1000), start.plusSeconds(4));
            return seen.withEpisode(Episode.begin(seen.id(), start, peak, 0).quiet(peak));
        };
        Instant now = agent.last().at();
        agent.engine()
                .remember(new PastReport(
                        now, now, Map.of(), true, 0, List.of(replayed.apply(1), replayed.apply(40)), List.of()));
        agent.after(1);
        assertThat(agent.engine().takeRecords().ended()).singleElement().satisfies(found -> {
            assertThat(found.startedAt()).isEqualTo(seen.startedAt().plusSeconds(40));
            assertThat(found.alerting()).isEqualTo(Alerting.LOOKED_BACK);
        });
    }

    @Test
    void aJobThatALookBackFoundOnTwoDaysIsAHabitAndOneThatGoesOnIsOneEpisode() {
        Instant now = Instant.ofEpochMilli(agent.wallMillis()).truncatedTo(ChronoUnit.SECONDS);
        Finding open = storm(1000);
        Function<Duration, Finding> ago = time -> open.withEpisode(Episode.begin(
                open.id(), now.minus(time), new Episode.Peak(WARNING, OptionalDouble.of(1000), now.minus(time)), 0));
        List<Finding> episodes = List.of(
                ago.apply(Duration.ofDays(2)).ended(Outcome.FINISHED, now),
                ago.apply(Duration.ofDays(1)).ended(Outcome.FINISHED, now),
                ago.apply(Duration.ofMinutes(9)));
        agent.engine().remember(new PastReport(now, now, Map.of(), true, 0, episodes, List.of()));
        Finding joined = storm(1000);
        assertThat(joined.alerting().expected()).contains("habit");
        assertThat(joined.startedAt()).isEqualTo(now.minus(Duration.ofMinutes(9)));
        assertThat(agent.engine().takeRecords().ended())
                .hasSize(2)
                .allMatch(finding -> finding.alerting().firstAt() == null);
    }
}
