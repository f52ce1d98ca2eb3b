package io.mongowatch.model.operation;

import io.mongowatch.model.Fact;
import io.mongowatch.model.Namespace;
import java.util.List;

/**
 * The shapes that took the most time in the last two minutes, most first.
 *
 * @param totals all the time that was seen, with each operation counted once
 */
public record TopShapes(List<Use> uses, List<Total> totals) implements Fact {
    public static final int WINDOW_SECONDS = 120;

    /** Those of a source that sees each operation once, and keeps every shape. */
    public TopShapes(List<Use> uses) {
        this(
                uses,
                uses.stream()
                        .map(use -> new Total(
                                use.shape().namespace(),
                                use.shape().text(),
                                use.appName(),
                                use.seconds() / WINDOW_SECONDS))
                        .toList());
    }

    /**
     * The seconds of the servers' time that one application takes each second with one shape, whatever its plan.
     *
     * @param shape its text; empty for all those that were too many to keep
     */
    public record Total(Namespace namespace, String shape, String appName, double busyRatio) {}

    /**
     * One shape, as one application runs it with one plan.
     *
     * @param user the login, as {@code name@database}; empty unless it was caught running with one
     * @param catches how often a sample caught it running, which follows the time that it takes; from {@code
     *     $queryStats}, how often it ran
     * @param seconds an estimate of that time
     * @param runs in how many different two seconds it was seen to begin
     * @param runsSeconds the time from the first of those to the last
     */
    public record Use(
            Shape shape,
            Plan plan,
            String appName,
            String user,
            double catches,
            double seconds,
            int runs,
            double runsSeconds,
            Logged logged,
            long lastMillis) {
        /** The start of one run may be placed in two neighbouring slots, so runs must also lie apart. */
        public boolean ranAgain() {
            return runsSeconds >= 4;
        }

        /** The same runs under another shape or plan, with nothing known of what they examined. */
        public Use unmeasured(Shape other, Plan otherPlan) {
            return new Use(
                    other,
                    otherPlan,
                    appName,
                    user,
                    Math.max(catches, logged.operations()),
                    seconds,
                    runs,
                    runsSeconds,
                    Logged.NONE,
                    lastMillis);
        }

        public boolean repeated() {
            return runs >= 3 && runsSeconds >= 20;
        }
    }

    /**
     * The sums of those of its runs that were slow enough to be logged or, for a scan on a secondary or a long walk
     * through an index, an estimate of all.
     *
     * @param found the documents returned, or matched by a write
     */
    public record Logged(double operations, double examined, double found) {
        public static final Logged NONE = new Logged(0, 0, 0);
    }

    public List<Use> on(Namespace namespace) {
        return uses.stream()
                .filter(use -> use.shape().namespace().equals(namespace))
                .toList();
    }
}
