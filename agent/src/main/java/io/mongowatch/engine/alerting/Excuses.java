package io.mongowatch.engine.alerting;

import static io.mongowatch.model.Unit.COUNT;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Episode;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.Expectation;
import io.mongowatch.model.NamespacePattern;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;

/** Finds the {@code expect} rule or the habit that excuses a finding, and says when the finding has outgrown it. */
final class Excuses {
    /** From this many times its usual size or length, a job is no longer itself. */
    static final double UNUSUAL_FACTOR = 3;

    private final Habits habits;

    /**
     * What was found. Both are empty for a finding that nothing explains.
     *
     * @param excuse the rule or the habit, in words; empty if there is none or it has been outgrown
     * @param remark by how much it has been outgrown
     */
    record Result(String excuse, String remark) {
        static final Result NONE = new Result("", "");

        static Result outgrown(String remark) {
            return new Result("", remark);
        }
    }

    Excuses(Habits habits) {
        this.habits = habits;
    }

    Result of(Finding finding, DetectorSpec spec, List<Expectation> expectations, double afterSeconds) {
        boolean event = finding.diagnosis().course().alerts().isForEvents();
        if (!finding.isExcusable()) {
            return Result.NONE;
        }
        Optional<Habits.Usual> usual = habits.usualFor(finding);
        OptionalDouble size = finding.episode().peak().size();
        List<Expectation> rules =
                expectations.stream().filter(rule -> matches(rule, finding)).toList();
        Optional<String> oversize =
                usual.flatMap(known -> timesUsual(size.orElse(0), known.size().orElse(0), "size"));
        for (Expectation rule : rules) {
            if (rule.upTo().isPresent() ? size.orElse(0) <= rule.upTo().getAsDouble() : oversize.isEmpty()) {
                return new Result(rule.reason().isEmpty() ? "an expect rule" : rule.reason(), "");
            }
        }
        if (oversize.isPresent()) {
            return Result.outgrown(oversize.get());
        }
        if (!rules.isEmpty()) {
            double most = rules.stream()
                    .flatMapToDouble(rule -> rule.upTo().stream())
                    .max()
                    .orElseThrow();
            return Result.outgrown(
                    "That is more than the " + spec.sizeUnit().orElseThrow().format(most) + " expected.");
        }
        return usual.map(known -> asHabit(finding, known, event, afterSeconds)).orElse(Result.NONE);
    }

    /** A state that never ends would otherwise pass for the short job that it began like. */
    private static Result asHabit(Finding finding, Habits.Usual usual, boolean event, double afterSeconds) {
        double seconds = finding.episode().activeSeconds();
        return timesUsual(seconds, Math.max(1, usual.seconds()), "length")
                .filter(remark -> !event && seconds >= afterSeconds)
                .map(Result::outgrown)
                .orElse(new Result("a habit: it ran like this on " + usual.days() + " earlier days", ""));
    }

    private static Optional<String> timesUsual(double value, double usual, String measure) {
        return usual > 0 && value >= UNUSUAL_FACTOR * usual
                ? Optional.of("That is " + COUNT.format(Math.rint(value / usual)) + " times its usual " + measure + ".")
                : Optional.empty();
    }

    /** A job that overruns its hours is no longer the one that was announced. */
    private static boolean matches(Expectation rule, Finding finding) {
        Diagnosis diagnosis = finding.diagnosis();
        Episode episode = finding.episode();
        // The onset is an estimate, which can fall a moment before a job that starts on the hour.
        return (rule.kind().isEmpty() || rule.kind().equals(diagnosis.kind()))
                && NamespacePattern.covers(rule.pattern(), diagnosis.namespace())
                && (rule.appName().isEmpty()
                        || diagnosis.get(EvidenceKeys.APP_NAME).equals(Optional.of(rule.appName())))
                && (rule.user().isEmpty()
                        || diagnosis
                                .get(EvidenceKeys.USER)
                                .filter(login -> isUser(login, rule.user()))
                                .isPresent())
                && (rule.timetable().contains(episode.startedAt())
                        || rule.timetable().contains(episode.detectedAt()))
                && (diagnosis.course().alerts().isForEvents()
                        || rule.timetable().contains(episode.lastSeenAt()));
    }

    /** A login reads {@code name@database}, and a rule may leave out the database. */
    private static boolean isUser(String login, String user) {
        return login.equals(user)
                || login.substring(0, Math.max(0, login.lastIndexOf('@'))).equals(user);
    }
}
