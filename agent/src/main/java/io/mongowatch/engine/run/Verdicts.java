package io.mongowatch.engine.run;

import static io.mongowatch.model.Unit.COUNT;

import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Doubt;
import io.mongowatch.finding.OpenFinding;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Access;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Subject;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** All that one detector said in one round. Of the clear verdicts it keeps only those that bear on an open finding. */
final class Verdicts {
    private static final int MAX_LISTED = 20;

    private final Set<Subject> unmentioned = new HashSet<>();
    private final Map<Subject, Doubt> doubts = new LinkedHashMap<>();
    private final List<Firing> firing = new ArrayList<>();

    record Firing(Subject subject, Diagnosis diagnosis) {}

    Verdicts(Collection<OpenFinding> open) {
        open.forEach(finding -> unmentioned.add(finding.subject()));
    }

    /** Notes that a subject was judged. What fires for it is passed to {@link #fire} if it may be listed. */
    void add(Subject subject, Verdict verdict) {
        unmentioned.remove(subject);
        Doubt doubt = verdict.doubt();
        if (doubt != null) {
            doubt(subject, doubt);
        }
    }

    void fire(Subject subject, Diagnosis diagnosis) {
        firing.add(new Firing(subject, diagnosis));
    }

    void doubt(Subject subject, Doubt doubt) {
        doubts.merge(subject, doubt, Doubt::graver);
    }

    List<Firing> firing() {
        return firing;
    }

    /** The subjects of open findings that got no verdict at all. */
    Set<Subject> passedOver() {
        return unmentioned;
    }

    /** Whether the subject of an open finding was judged, and without a doubt. */
    boolean isKnown(Subject subject) {
        return !unmentioned.contains(subject) && !doubts.containsKey(subject);
    }

    /** What the service withholds from everybody stays unknown, but is no blindness to be mended. */
    void excuse(Access access) {
        doubts.replaceAll((subject, doubt) -> excused(doubt, access));
    }

    /** The reason for one of the doubts that the service is to blame for. */
    Optional<String> withheld(Access access) {
        return doubts.values().stream()
                .filter(doubt -> access.excuses(doubt.obstacle()))
                .map(Doubt::reason)
                .findFirst();
    }

    static Doubt excused(Doubt doubt, Access access) {
        return isBlind(doubt) && access.excuses(doubt.obstacle())
                ? new Doubt(Doubt.Kind.PARTIAL, doubt.reason(), doubt.obstacle())
                : doubt;
    }

    /**
     * How much the detector could see, whether or not it has findings.
     *
     * @param whole a doubt about all of its subjects at once
     * @param notes limits of its sources, to go with a verdict of fine
     */
    CheckStatus status(String kind, Optional<Doubt> whole, String notes) {
        // Once the detector fires, only the list says that it is blind, so milder doubts must not stand in for that.
        whole.filter(doubt -> doubts.isEmpty()
                        || (isBlind(doubt) && doubts.values().stream().noneMatch(Verdicts::isBlind)))
                .ifPresent(doubt -> doubts.put(Subject.CLUSTER, doubt));
        if (doubts.isEmpty()) {
            return new CheckStatus(kind, CheckStatus.State.FINE, notes);
        }
        List<CheckStatus.Unjudged.Entry> listed = Stream.of(Doubt.Kind.values())
                .flatMap(gravity -> doubts.entrySet().stream()
                        .filter(entry -> entry.getValue().kind() == gravity)
                        .limit(MAX_LISTED))
                .limit(MAX_LISTED)
                .map(entry -> new CheckStatus.Unjudged.Entry(
                        entry.getKey().label(),
                        state(entry.getValue()),
                        entry.getValue().reason()))
                .toList();
        CheckStatus.Unjudged unjudged = new CheckStatus.Unjudged(doubts.size(), listed);
        CheckStatus.Unjudged.Entry gravest = listed.get(0);
        return whole.filter(doubt -> isBlind(doubt) || gravest.state() != CheckStatus.State.BLIND)
                .map(doubt -> new CheckStatus(kind, state(doubt), doubt.reason(), unjudged))
                .orElseGet(() -> new CheckStatus(
                        kind,
                        gravest.state(),
                        gravest.subject() + ": " + gravest.reason()
                                + (doubts.size() == 1 ? "" : "; and " + COUNT.format(doubts.size() - 1) + " more"),
                        unjudged));
    }

    private static boolean isBlind(Doubt doubt) {
        return doubt.kind() == Doubt.Kind.BLIND;
    }

    private static CheckStatus.State state(Doubt doubt) {
        return switch (doubt.kind()) {
            case BLIND -> CheckStatus.State.BLIND;
            case WARMING -> CheckStatus.State.WARMING;
            case PARTIAL -> CheckStatus.State.PARTIAL;
        };
    }
}
