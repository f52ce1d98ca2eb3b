package io.mongowatch.app;

import static java.util.stream.Collectors.joining;

import io.mongowatch.detect.Detectors;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Severity;
import io.mongowatch.source.Sources;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * How a check ends.
 *
 * @param unseen what it could not see; empty if it saw all that it should
 */
record CheckExit(int code, String unseen) {
    /**
     * A critical finding comes first, since nothing unseen could be worse. A source that could not be read comes before
     * a warning, since it may hide a critical finding. A single subject out of sight comes after, since that is often
     * the very fault that the warning reports.
     *
     * @param unread whether the cluster could not be read at all, or an audit was cut short
     * @param unjudged whether something is without a verdict, and the user asked for that to fail
     */
    static CheckExit of(
            Set<Severity> severities,
            List<CheckStatus> allSources,
            List<CheckStatus> detectors,
            boolean unread,
            boolean unjudged) {
        List<CheckStatus> sources = allSources.stream()
                .filter(source -> source.isBlind() && isUsed(source, detectors))
                .toList();
        String unseen = (sources.isEmpty() ? detectors : sources)
                .stream()
                        .filter(CheckStatus::isBlind)
                        .map(each -> each.name() + " (" + reason(each) + ")")
                        .collect(joining(", "));
        if (severities.contains(Severity.CRITICAL)) {
            return new CheckExit(2, unseen);
        }
        if (unread || !sources.isEmpty()) {
            return new CheckExit(Main.FAILED, unseen);
        }
        if (severities.contains(Severity.WARNING)) {
            return new CheckExit(1, unseen);
        }
        return new CheckExit(!unseen.isEmpty() || unjudged ? Main.FAILED : 0, unseen);
    }

    /** A user who withholds a grant on purpose turns off the detectors that would read with it. */
    private static boolean isUsed(CheckStatus source, List<CheckStatus> detectors) {
        Set<String> running = detectors.stream()
                .filter(detector -> detector.state() != CheckStatus.State.OFF
                        && detector.state() != CheckStatus.State.NOT_APPLICABLE)
                .map(CheckStatus::name)
                .collect(Collectors.toSet());
        return Sources.declared().stream()
                .filter(declared -> declared.name().equals(source.name()))
                .anyMatch(declared -> Detectors.specs().stream()
                        .filter(spec -> running.contains(spec.kind()))
                        .flatMap(spec -> Stream.concat(spec.needs().stream(), spec.uses().stream()))
                        .anyMatch(declared.offers()::contains));
    }

    /** A detector that is firing gives its blindness only in the list of its subjects. */
    private static String reason(CheckStatus blind) {
        return blind.state() == CheckStatus.State.BLIND
                ? blind.reason()
                : blind.unjudged().subjects().get(0).reason();
    }
}
