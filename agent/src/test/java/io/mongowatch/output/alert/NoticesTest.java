package io.mongowatch.output.alert;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Detectors;
import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.finding.Alerting;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.Outcome;
import io.mongowatch.json.Json;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Role;
import io.mongowatch.model.Severity;
import io.mongowatch.output.Links;
import io.mongowatch.output.Snapshots;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NoticesTest {
    private static final DetectorSpec SPEC = Detectors.specs().get(0);
    private static final Instant START = Instant.parse("2030-01-31T08:00:00Z");

    private final Notices notices = new Notices(Detectors.specs());

    private static Finding growing(Severity severity, String summary, String application) {
        Diagnosis diagnosis = SPEC.diagnose(SPEC.id("one"), severity)
                .in(new Namespace("shop", "orders"))
                .summary(summary)
                .with(EvidenceKeys.APP_NAME, application)
                .with(EvidenceKeys.USER, "secret@admin")
                .with(EvidenceKeys.SECONDS_TO_LIMIT, 5400.0)
                .confirmedBy(Confirm.of(""));
        return Finding.opened(diagnosis, START)
                .withAlerting(new Alerting(true, "", START, null, false, "", "", Map.of()));
    }

    private List<Notice> at(
            long seconds, Role role, List<Finding> firing, List<Finding> muted, List<Finding> resolved) {
        notices.follow(Snapshots.at(START.plusSeconds(seconds), role, firing, muted, resolved));
        return notices.all().stream().map(Notices.Entry::notice).toList();
    }

    private List<Notice> at(long seconds, Finding... firing) {
        return at(seconds, Snapshots.WATCHER, List.of(firing), List.of(), List.of());
    }

    @Test
    void itStandsAlone() {
        Notice notice = at(0, growing(Severity.CRITICAL, "It grows.", "web\n")).get(0);
        assertThat(List.of(notice.title(), notice.summary(), notice.application(), notice.deadline(), notice.action()))
                .containsExactly(
                        "Document growing toward 16 MiB in prod, shop.orders",
                        "prod: It grows.",
                        "web\\u000a",
                        "2030-01-31 09:30 UTC",
                        SPEC.remedy().substring(0, SPEC.remedy().indexOf(". ") + 1));
        assertThat(notice.description())
                .contains("It grows.", notice.application(), notice.deadline(), notice.action())
                .doesNotContain("secret");
    }

    @Test
    void aSentenceThatChangesEverySecondMakesFewSeriesInADayAndANewApplicationShowsAtOnce() {
        Set<Notice> worded = new HashSet<>();
        for (int second = 0; second < 86_400; second += 5) {
            worded.addAll(at(second, growing(Severity.CRITICAL, "Second " + second, "")));
        }
        assertThat(worded).hasSizeBetween(96, 140);
        assertThat(at(86_400, growing(Severity.CRITICAL, "", "web")).get(0).application())
                .isEqualTo("web");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "resolved|It cleared after 10 minutes.",
                "worse|It is not mended: it goes on as a new critical alert.",
                "eased|It is still listed, and no longer alerts: it is only context.",
                "dropped|The agent no longer judges it, so it may not be mended."
            })
    void anAlertsEndStatesItsOutcomeForAWhile(String end, String outcome) {
        Finding finding = growing(Severity.WARNING, "It grows.", "");
        at(0, finding);
        List<Finding> firing = switch (end) {
            case "worse" -> List.of(growing(Severity.CRITICAL, "", ""));
            case "eased" -> List.of(finding.withAlerting(finding.alerting().off("it is only context")));
            default -> List.of();
        };
        assertThat(at(
                        600,
                        Snapshots.WATCHER,
                        firing,
                        List.of(),
                        end.equals("resolved")
                                ? List.of(finding.ended(Outcome.CLEARED, START.plusSeconds(600)))
                                : List.of()))
                .extracting(Notice::outcome)
                .filteredOn(text -> !text.isEmpty())
                .containsExactly(outcome);
        assertThat(at(1000, firing.toArray(Finding[]::new)))
                .allMatch(notice -> notice.outcome().isEmpty());
    }

    @Test
    void aHeldAlertHasNoOutcomeUntilItsFaultEndsAndARenewalIsASecondAlert() {
        Finding loud = growing(Severity.CRITICAL, "It grows.", "");
        Alerting.Raised held = new Alerting.Raised(Severity.CRITICAL, 0, true);
        Finding muted = loud.withAlerting(loud.alerting().off("it is muted").with(List.of(held), null));
        at(0, loud);
        assertThat(at(1, Snapshots.WATCHER, List.of(), List.of(muted), List.of()))
                .extracting(Notice::summary, Notice::outcome)
                .containsExactly(tuple("prod: Muted, not mended. It grows.", ""));

        Finding again = loud.withAlerting(loud.alerting()
                .with(
                        List.of(held, new Alerting.Raised(Severity.CRITICAL, 1, false)),
                        new Alerting.Outgrown(START, "it has reached its limit")));
        assertThat(at(2, again).get(0).summary())
                .isEqualTo("prod: Its mute no longer holds: it has reached its limit. It grows.");
        assertThat(new Alerts(new Links("", ""), notices)
                        .of(Snapshots.at(START, Snapshots.WATCHER, List.of(again), List.of(), List.of())))
                .extracting(
                        alert -> alert.labels().get("alertname"),
                        alert -> alert.labels().get("severity"),
                        alert -> alert.labels().get("renewal"))
                .containsExactly(
                        tuple("MongoDocumentGrowth", "critical", "1"),
                        tuple("MongoDocumentGrowth", "critical", null),
                        tuple("MongowatchMuted", "none", null));

        Finding ended = again.ended(Outcome.CLEARED, START.plusSeconds(3));
        assertThat(at(3, Snapshots.WATCHER, List.of(), List.of(), List.of(ended)))
                .extracting(Notice::outcome)
                .containsExactly("It cleared after 3 s.", "It cleared after 3 s.");
    }

    @Test
    void aFindingThatWasOnlyEverMutedIsSentOnlyUnderTheLabelsOfAnAlertThatIsOpenAlready() {
        Finding muted = growing(Severity.CRITICAL, "It grows.", "").withAlerting(Alerting.UNDECIDED);
        Snapshot snapshot = Snapshots.at(START, Snapshots.WATCHER, List.of(), List.of(muted), List.of());
        notices.follow(snapshot);
        Alerts alerts = new Alerts(new Links("", ""), notices);
        assertThat(alerts.of(snapshot)).isEmpty();
        List<Alerts.Alert> presumed = alerts.presumed(snapshot);
        Map<String, String> own = new TreeMap<>(presumed.get(0).labels());
        own.put("team", "chat");
        Map<String, String> foreign = new TreeMap<>(own);
        foreign.put("cluster", "staging");

        InheritedAlerts inherited = new InheritedAlerts();
        assertThat(inherited.wordedAs(presumed.get(0))).isEmpty();
        inherited.answered(
                inherited.unasked(presumed).orElseThrow(),
                presumed,
                Json.write(List.of(Map.of("labels", own), Map.of("labels", foreign))));
        assertThat(inherited.unasked(presumed)).isEmpty();
        assertThat(inherited.wordedAs(presumed.get(0)))
                .extracting(Alerts.Alert::labels)
                .containsExactly(own);
    }

    @Test
    void aMutedNeighbourDoesNotKeepOpenAnAlertThatThisAgentRaised() {
        Finding loud = growing(Severity.CRITICAL, "It grows.", "");
        List<Finding> muted = List.of(loud.withAlerting(Alerting.UNDECIDED));
        at(0, Snapshots.WATCHER, List.of(loud), muted, List.of());
        at(1, Snapshots.WATCHER, List.of(), muted, List.of());
        assertThat(notices.all()).singleElement().matches(Notices.Entry::hasEnded);
    }

    @Test
    void anAgentThatHandsOverSaysNothing() {
        at(0, growing(Severity.CRITICAL, "", ""));
        assertThat(at(1, new Role(false, "other"), List.of(), List.of(), List.of()))
                .isEmpty();
    }
}
