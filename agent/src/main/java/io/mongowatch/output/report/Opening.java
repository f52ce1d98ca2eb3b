package io.mongowatch.output.report;

import static io.mongowatch.output.report.Words.counted;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.mongowatch.detect.Harm;
import io.mongowatch.engine.lifecycle.PastReport;
import io.mongowatch.engine.view.CollectionView;
import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.finding.Episode;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.Outcome;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Minutes;
import io.mongowatch.model.Printable;
import io.mongowatch.model.Severity;
import io.mongowatch.output.CheckResult;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What a report says first, for a reader who stops there: whether the check could see, and what will break and when.
 */
public final class Opening {
    private static final int GRAVEST = 3;
    private static final Duration DATED = Duration.ofDays(365);

    private final CheckResult result;
    private final Snapshot snapshot;

    public Opening(CheckResult result) {
        this.result = result;
        snapshot = result.snapshot();
    }

    /** Why the report cannot be taken as a clean bill of health. Warming up is not blindness. */
    public Optional<String> blindness() {
        List<CheckStatus> blind = Stream.concat(snapshot.sources().stream(), snapshot.detectors().stream())
                .filter(CheckStatus::isBlind)
                .toList();
        List<String> reasons = blind.stream().flatMap(Opening::reasons).toList();
        Optional<String> refusal = reasons.stream().filter(Opening::isRefusal).findFirst();
        String why = refusal.or(() -> reasons.stream().findFirst())
                .map(reason -> " The reason: " + Words.sentence(reason))
                .orElse("");
        if (snapshot.basis().access().loginFailing()) {
            return Optional.of("The check could not log in, so it says nothing about the cluster's health." + why);
        }
        if (!snapshot.up()) {
            return Optional.of("The database did not answer at the end of the check, so its state is not known." + why);
        }
        if (blind.isEmpty()) {
            return Optional.empty();
        }
        long detectors =
                snapshot.detectors().stream().filter(CheckStatus::isBlind).count();
        return Optional.of((refusal.isPresent() ? "MongoDB refused some reads" : "Some reads failed")
                + (detectors > 0 ? ", which left " + detectors + " of " + allDetectors() + " blind" : "")
                + ". There may be faults that this report does not show." + why
                + (refusal.isPresent() ? " The command mongowatch grants prints the role and users to create." : ""));
    }

    private static Stream<String> reasons(CheckStatus check) {
        return Stream.concat(
                        Stream.of(check.reason()).filter(unused -> check.state() == CheckStatus.State.BLIND),
                        check.unjudged().subjects().stream()
                                .filter(entry -> entry.state() == CheckStatus.State.BLIND)
                                .map(CheckStatus.Unjudged.Entry::reason))
                .filter(reason -> !reason.isEmpty());
    }

    private static boolean isRefusal(String reason) {
        return reason.contains("missing grant");
    }

    private String allDetectors() {
        return counted(snapshot.detectors().size(), "detector");
    }

    /**
     * A sentence for each of the gravest kinds of fault, for any other that is critical or has a deadline, and for
     * damage in the past that nothing mended.
     */
    public List<String> outlook() {
        List<List<Finding>> kinds = List.copyOf(snapshot.findings().stream()
                .filter(finding -> finding.severity() != Severity.INFO)
                .collect(groupingBy(Finding::kind, LinkedHashMap::new, toList()))
                .values());
        List<String> sentences = new ArrayList<>();
        for (List<Finding> kind : kinds) {
            // A finding can stand high in the list only because it explains a graver one.
            Finding worst = kind.stream().min(Harm.order(Words.SPECS)).orElseThrow();
            if (sentences.size() < GRAVEST
                    || worst.severity() == Severity.CRITICAL
                    || Double.isFinite(Harm.secondsLeft(worst))) {
                sentences.add(worst.summary() + deadline(worst) + others(kind.size() - 1));
            }
        }
        List<Finding> unmended = past().stream().filter(Opening::leftDamage).toList();
        unmended.stream()
                .min(Harm.order(Words.SPECS))
                .ifPresent(worst -> sentences.add("On " + Minutes.format(worst.startedAt()) + ": " + worst.summary()
                        + " No repair was seen."
                        + (unmended.size() > 1
                                ? " So it is with " + (unmended.size() - 1) + " more in the past."
                                : "")));
        return sentences;
    }

    /** A report is read hours or days after it was made. */
    private String deadline(Finding finding) {
        double seconds = Harm.secondsLeft(finding);
        return seconds > 0 && seconds < DATED.toSeconds()
                ? " Deadline: about " + Minutes.format(snapshot.at().plusSeconds(Math.round(seconds))) + "."
                : "";
    }

    private List<Finding> past() {
        PastReport past = result.past();
        return past == null ? List.of() : past.apartFrom(snapshot.findings());
    }

    private static boolean leftDamage(Finding finding) {
        Episode.End end = finding.episode().end();
        return end != null && end.outcome() == Outcome.NO_REPAIR_SEEN;
    }

    private static String others(int count) {
        return count == 0 ? "" : " " + counted(count, "more finding is", "more findings are") + " of this kind.";
    }

    /** The verdict in a line. */
    String headline() {
        return blindness().map(why -> "Incomplete. " + why + " ").orElse("") + tally();
    }

    /** All that was found, in counts, and how much was left without a verdict. */
    String tally() {
        List<String> found = new ArrayList<>();
        add(found, snapshot.count(Severity.CRITICAL), "critical finding", "critical findings");
        add(found, snapshot.count(Severity.WARNING), "warning", "warnings");
        add(found, snapshot.count(Severity.INFO), "note", "notes");
        long keys = result.collections().stream()
                .filter(CollectionCells::hasPoorKey)
                .count();
        add(found, keys, "poor shard key", "poor shard keys");
        long indexes = result.collections().stream()
                .flatMap(CollectionCells::doubtfulIndexes)
                .count();
        add(found, indexes, "index to look at", "indexes to look at");
        add(found, CollectionView.proposalsIn(result.collections()).size(), "index to create", "indexes to create");
        add(found, past().size(), "episode in the past", "episodes in the past");

        List<String> sentences = new ArrayList<>();
        if (!found.isEmpty()) {
            sentences.add("In all it found " + Printable.listed(found, found.size()) + ".");
        } else if (result.hasUnknown() || blindness().isPresent()) {
            sentences.add("Nothing was found in what could be checked.");
        } else {
            sentences.add("Nothing was found.");
        }
        add(sentences, snapshot.muted().size(), "muted finding is not shown.", "muted findings are not shown.");
        add(
                sentences,
                result.unexamined(),
                "collection could not be examined in full.",
                "collections could not be examined in full.");
        if (result.hasUnknown()) {
            sentences.add("The last section says what could not be judged.");
        }
        return String.join(" ", sentences);
    }

    private static void add(List<String> phrases, long count, String one, String several) {
        if (count > 0) {
            phrases.add(counted(count, one, several));
        }
    }
}
