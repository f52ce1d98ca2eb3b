package io.mongowatch.engine.alerting;

import static java.util.Objects.requireNonNull;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.engine.EngineCheckpoint;
import io.mongowatch.engine.EngineContext;
import io.mongowatch.finding.Alerting;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.Outcome;
import io.mongowatch.model.Severity;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Sorts the open findings: which are muted, which explain others, and which notify someone. */
public final class Triage {
    private final EngineContext context;
    private final Map<String, DetectorSpec> specs;
    private final Habits habits = new Habits();
    private final Mutes mutes;
    private final AlertPolicy policy;

    /** The firing ones come most urgent first, with each cause ahead of its effects. */
    public record Result(List<Finding> firing, List<Finding> muted) {}

    public Triage(EngineContext context, Map<String, DetectorSpec> specs) {
        this.context = context;
        this.specs = specs;
        mutes = new Mutes(context, specs);
        policy = new AlertPolicy(context, specs, habits);
    }

    public void restore(EngineCheckpoint saved) {
        saved.habits().forEach(habits::restore);
        saved.acceptances().forEach(mutes::restore);
    }

    public List<Habit> habits() {
        return habits.all();
    }

    public List<Acceptance> acceptances() {
        return mutes.all();
    }

    /** An episode whose end was not seen says nothing about how large or long the job is. */
    public void learn(Finding ended) {
        if (requireNonNull(ended.episode().end()).outcome() != Outcome.LOST_SIGHT) {
            habits.learn(ended);
        }
    }

    public Result sort(List<Finding> open, double watchedSeconds) {
        RaisedAlerts alerts = new RaisedAlerts(open);
        List<Finding> hidden = new ArrayList<>();
        Map<String, Finding> shown = new LinkedHashMap<>();
        for (Finding finding : open) {
            Mutes.Result muted = mutes.judge(finding);
            if (context.isKeptForAlert(finding)) {
                hidden.add(hide(finding, "it is turned off in the settings", alerts));
            } else if (muted.hidden()) {
                hidden.add(hide(finding, mutes.explain(finding), alerts));
            } else {
                Alerting last = finding.alerting();
                shown.put(finding.id(), finding.withAlerting(last.with(last.raised(), muted.outgrown())));
            }
        }
        List<Finding> firing = policy.decide(Causes.link(List.copyOf(shown.values()), specs), watchedSeconds).stream()
                .map(decided -> withAlerts(decided, requireNonNull(shown.get(decided.id())), alerts))
                .toList();
        return new Result(firing, List.copyOf(hidden));
    }

    private Finding hide(Finding finding, String why, RaisedAlerts alerts) {
        List<Alerting.Raised> raised = alerts.next(finding, false, !hasEased(finding));
        return finding.withCause(null).withAlerting(finding.alerting().off(why).with(raised, null));
    }

    private Finding withAlerts(Finding decided, Finding before, RaisedAlerts alerts) {
        Alerting alerting = decided.alerting();
        boolean quietened = decided.severity() == Severity.INFO
                ? !hasEased(decided)
                : !alerting.expected().isEmpty();
        return decided.withAlerting(alerting.with(
                alerts.next(before, alerting.on(), quietened), before.alerting().outgrown()));
    }

    /**
     * Whether it is only context by its detector's word, and not by the user's. Then the fault that alerted is over.
     */
    private boolean hasEased(Finding finding) {
        return finding.severity() == Severity.INFO
                && context.tuning()
                        .severity(finding.kind(), finding.diagnosis().namespace())
                        .isEmpty();
    }
}
