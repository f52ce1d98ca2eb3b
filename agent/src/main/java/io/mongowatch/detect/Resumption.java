package io.mongowatch.detect;

import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.OpenFinding;
import io.mongowatch.finding.Verdict;
import java.util.function.ToDoubleBiFunction;
import java.util.function.UnaryOperator;

/**
 * What becomes of an open finding that its detector does not fire, because it has lost what it had counted. The spec
 * declares it, so the rule is written as if the agent had always been running.
 */
public sealed interface Resumption {
    /**
     * The verdict to add to the rule's own. Clear adds nothing.
     *
     * @param watchedSeconds the time since the detector started, or since the last gap in the writes that it needs
     * @param inherited whether the finding is from before that start, and has not been fired since
     */
    Verdict of(OpenFinding finding, double watchedSeconds, boolean inherited, Assessment assessment);

    /** For a lasting fault. The finding is unknown until the rule has had a whole window to see the fault again. */
    record Window(ToDoubleBiFunction<OpenFinding, Assessment> seconds, String reason) implements Resumption {
        @Override
        public Verdict of(OpenFinding finding, double watchedSeconds, boolean inherited, Assessment assessment) {
            return watchedSeconds < seconds.applyAsDouble(finding, assessment)
                    ? Verdict.warming(reason)
                    : Verdict.CLEAR;
        }
    }

    /** For an event, which cannot be seen again. The saved finding fires for the rest of its time. */
    record Listing(ToDoubleBiFunction<OpenFinding, Assessment> seconds, UnaryOperator<Diagnosis> reworded)
            implements Resumption {
        @Override
        public Verdict of(OpenFinding finding, double watchedSeconds, boolean inherited, Assessment assessment) {
            return inherited
                            && assessment.secondsSince(finding.startedMillis())
                                    < seconds.applyAsDouble(finding, assessment)
                    ? Verdict.firing(reworded.apply(finding.diagnosis()))
                    : Verdict.CLEAR;
        }
    }
}
