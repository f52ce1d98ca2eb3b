package io.mongowatch.engine;

import static java.util.Objects.requireNonNull;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.Outcome;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Sorts the open findings: which are muted, which explain others, and which notify someone. */
final class Triage {
    private final Map<String, DetectorSpec> specs;
    private final Habits habits = new Habits();
    private final Mutes mutes;
    private final AlertPolicy policy;

    /** The firing ones come most urgent first, with each cause ahead of its effects. */
    record Result(List<Finding> firing, List<Finding> muted) {}

    Triage(EngineContext context, Map<String, DetectorSpec> specs) {
        this.specs = specs;
        mutes = new Mutes(context, specs);
        policy = new AlertPolicy(context, specs, habits);
    }

    void restore(EngineCheckpoint saved) {
        saved.habits().forEach(habits::restore);
        saved.acceptances().forEach(mutes::restore);
    }

    List<Habit> habits() {
        return habits.all();
    }

    List<Acceptance> acceptances() {
        return mutes.all();
    }

    /** An episode whose end was not seen says nothing about how large or long the job is. */
    void learn(Finding ended) {
        if (requireNonNull(ended.episode().end()).outcome() != Outcome.LOST_SIGHT) {
            habits.learn(ended);
        }
    }

    Result sort(List<Finding> open, double watchedSeconds) {
        Map<Boolean, List<Finding>> muted = open.stream().collect(Collectors.partitioningBy(mutes::hides));
        return new Result(
                policy.decide(Causes.link(requireNonNull(muted.get(false)), specs), watchedSeconds),
                requireNonNull(muted.get(true)).stream()
                        .map(finding -> finding.withCause(null)
                                .withAlerting(finding.alerting().off(mutes.explain(finding))))
                        .toList());
    }
}
