package io.mongowatch.engine.alerting;

import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Severity.INFO;
import static io.mongowatch.model.Unit.SECONDS;
import static java.util.Objects.requireNonNull;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.engine.EngineContext;
import io.mongowatch.finding.AlertRule;
import io.mongowatch.finding.Alerting;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Tuning;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides which findings notify someone. One that does goes on doing so to its end, unless it is muted, excused or
 * becomes context.
 */
final class AlertPolicy {
    private static final double WEEK_SECONDS = (double) Duration.ofDays(7).toSeconds();

    private final EngineContext context;
    private final Map<String, DetectorSpec> specs;
    private final Habits habits;
    private final Excuses excuses;

    private record Decision(
            boolean on, String reason, @Nullable Instant dueAt) {
        static Decision yes(String reason) {
            return new Decision(true, reason, null);
        }

        static Decision no(String reason) {
            return new Decision(false, reason, null);
        }
    }

    AlertPolicy(EngineContext context, Map<String, DetectorSpec> specs, Habits habits) {
        this.context = context;
        this.specs = specs;
        this.habits = habits;
        excuses = new Excuses(habits);
    }

    /** Takes findings that are linked to their causes, and the time for which the cluster has been watched. */
    List<Finding> decide(List<Finding> findings, double watchedSeconds) {
        Set<String> harmful = findings.stream()
                .filter(effect -> specOf(effect).isHarm() && effect.severity() != INFO)
                .flatMap(effect -> Stream.ofNullable(effect.cause()))
                .filter(cause -> cause.confidence() == Finding.Confidence.LIKELY)
                .map(Finding.Cause::id)
                .collect(Collectors.toSet());
        List<Finding> decided = findings.stream()
                .map(finding -> finding.withAlerting(alerting(
                        finding, finding.alerting().harmful() || harmful.contains(finding.id()), watchedSeconds)))
                .toList();
        return IntStream.range(0, findings.size())
                .mapToObj(i -> isToldByItsCause(findings.get(i), decided)
                        ? decided.get(i).withAlerting(findings.get(i).alerting().off("its cause has alerted"))
                        : decided.get(i))
                .toList();
    }

    /** A slowdown adds nothing to an alert of its cause that is as loud. One that already alerts goes on. */
    private static boolean isToldByItsCause(Finding effect, List<Finding> decided) {
        Finding.Cause cause = effect.cause();
        return effect.kind().equals("slowdown")
                && !effect.alerting().on()
                && cause != null
                && decided.stream()
                        .anyMatch(other -> other.id().equals(cause.id())
                                && other.alerting().on()
                                && other.severity().compareTo(effect.severity()) <= 0);
    }

    private DetectorSpec specOf(Finding finding) {
        return requireNonNull(specs.get(finding.kind()));
    }

    private Alerting alerting(Finding finding, boolean harmful, double watchedSeconds) {
        Tuning tuning = context.tuning();
        Namespace namespace = finding.diagnosis().namespace();
        double after = tuning.alertsAfterSeconds(finding.kind(), namespace);
        Excuses.Result excused =
                excuses.of(finding, specOf(finding), tuning.alerts().expectations(), after);
        Decision decision = decision(finding, harmful, excused, after, watchedSeconds);
        Instant first = finding.alerting().firstAt();
        return new Alerting(
                decision.on(),
                decision.reason(),
                first == null && decision.on() ? context.wallSecond() : first,
                decision.dueAt(),
                harmful,
                excused.excuse(),
                excused.remark(),
                tuning.alerts().labelsOf(namespace));
    }

    private Decision decision(
            Finding finding, boolean harmful, Excuses.Result excused, double after, double watchedSeconds) {
        if (finding.severity() == INFO) {
            return Decision.no("it is only context");
        }
        if (harmful) {
            return Decision.yes("it is the likely cause of harm");
        }
        if (!excused.excuse().isEmpty()) {
            return Decision.no("it is expected");
        }
        if (finding.severity() == CRITICAL) {
            return Decision.yes("it is critical");
        }
        if (finding.alerting().on()) {
            return Decision.yes(finding.alerting().reason());
        }
        AlertRule rule = finding.diagnosis().course().alerts();
        // A state that has outgrown its excuse waits like any other, or having a habit would make it alert sooner.
        if (rule.isForEvents() && !excused.remark().isEmpty()) {
            return Decision.yes("it is far beyond what is usual or expected");
        }
        return switch (rule) {
            case AT_ONCE -> Decision.yes("nothing says that it is expected");
            case NEVER -> Decision.no("it is too small, or too uncertain, to matter by itself");
            case WHEN_UNPRECEDENTED -> byPrecedent(finding, watchedSeconds);
            case WHEN_LASTING -> byTime(finding, after);
        };
    }

    private Decision byPrecedent(Finding finding, double watchedSeconds) {
        // The week must have been complete when this began, or a weekly job could come of age while it is listed.
        if (watchedSeconds
                        - Duration.between(finding.startedAt(), context.wallTime())
                                .toSeconds()
                < WEEK_SECONDS) {
            return Decision.no("it has done no harm, and under a week of history cannot show that it is unusual");
        }
        double size = finding.episode().peak().size().orElse(0);
        return habits.earlierRuns(finding)
                        .anyMatch(run ->
                                size <= Excuses.UNUSUAL_FACTOR * run.size().orElse(0))
                ? Decision.no("it has done no harm, and has happened before")
                : Decision.yes("a week or more of history shows nothing like it");
    }

    private Decision byTime(Finding finding, double after) {
        double left =
                after - finding.episode().activeSeconds() - finding.episode().earlierSeconds();
        if (left <= 0 && finding.diagnosis().course().paused()) {
            return Decision.no("it has lasted, but is not under way now");
        }
        return left <= 0
                ? Decision.yes("it has been true for " + SECONDS.format(after) + " or more")
                : new Decision(
                        false,
                        "it has not yet been true for " + SECONDS.format(after),
                        context.wallSecond().plusSeconds(Math.round(left)));
    }
}
