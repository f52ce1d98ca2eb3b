package io.mongowatch.detect.load;

import io.mongowatch.diagnose.Blame;
import io.mongowatch.diagnose.Cause;
import io.mongowatch.diagnose.Explanation;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * The harm on all members together.
 *
 * @param explanations those that differ, the greatest first; at least one
 * @param harmed the members
 */
record Incident(List<Placed> explanations, List<MemberWatch> harmed) {
    /** A further explanation must account for this part of what the first does. */
    private static final double LEAST_WEIGHT = 0.05;

    /**
     * An explanation, and the member that it is about.
     *
     * @param neighbour where the culprit's work runs, if that is another member on the same host
     */
    record Placed(MemberWatch watch, Explanation explanation, Optional<MemberWatch> neighbour) {
        /** The other process that takes a member's CPU may be a member too, whose work is known. */
        static Placed of(MemberWatch watch, Explanation found, List<MemberWatch> all) {
            return all.stream()
                    .filter(other -> found.blame().cause() == Cause.OTHER_PROCESS && other.sharesItsHostWith(watch))
                    .flatMap(other -> other.hostFiller().stream()
                            .map(blame -> new Explanation(found.bottleneck(), blame, found.slowed(), found.weight()))
                            .map(traced -> new Placed(watch, traced, Optional.of(other))))
                    .findFirst()
                    .orElse(new Placed(watch, found, Optional.empty()));
        }

        Blame blame() {
            return explanation.blame();
        }

        /** Whether this says all that another does. One member's load is another process to its neighbour. */
        private boolean covers(Placed other) {
            Cause theirs = other.blame().cause();
            boolean sameCulprit = blame().culprit().isPresent()
                    && other.blame().culprit().isPresent()
                    && blame().appName().equals(other.blame().appName());
            return sameCulprit
                    || (blame().cause() == theirs && other.blame().appName().isEmpty())
                    || (theirs == Cause.UNEXPLAINED
                            && blame().cause() != Cause.UNEXPLAINED
                            && explanation.weight() >= other.explanation.weight() / 2)
                    || (theirs == Cause.OTHER_PROCESS
                            && watch.sharesItsHostWith(other.watch)
                            && (blame().culprit().isPresent() || watch.fillsItsHost()));
        }
    }

    static Incident of(List<MemberWatch> harmed, List<MemberWatch> members) {
        List<Placed> all = harmed.stream()
                .flatMap(watch -> watch.judgement().orElseThrow().explanations().stream()
                        .map(explanation -> Placed.of(watch, explanation, members)))
                .sorted(Comparator.comparingDouble(
                        placed -> -placed.explanation().weight()))
                .toList();
        double least = LEAST_WEIGHT * all.get(0).explanation().weight();
        List<Placed> told = new ArrayList<>();
        for (Placed next : all) {
            boolean replaces = told.stream().anyMatch(earlier -> next.covers(earlier) && !earlier.covers(next));
            boolean anotherProcess =
                    told.stream().anyMatch(earlier -> earlier.blame().cause() == Cause.OTHER_PROCESS);
            if (told.stream().noneMatch(earlier -> earlier.covers(next))
                    && (next.explanation().weight() >= least || (replaces && anotherProcess))) {
                told.removeIf(next::covers);
                told.add(next);
            }
        }
        return new Incident(told, harmed);
    }

    /** Where it is worst. */
    MemberWatch worst() {
        return explanations.get(0).watch();
    }

    MemberWatch.Judgement judgement() {
        return worst().judgement().orElseThrow();
    }
}
