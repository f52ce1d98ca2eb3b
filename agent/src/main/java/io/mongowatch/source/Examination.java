package io.mongowatch.source;

import io.mongowatch.source.collection.StatsPoll;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** How thoroughly the polls go through the collections, and how far they have come. */
public final class Examination {
    private static final int HASTY_ROUND = 25;

    private final Effort effort;
    private final Map<String, Backlog> backlogs = new HashMap<>();
    private final Set<String> finished = new HashSet<>();

    /** How hard the agent works at its first pass. */
    public enum Effort {
        /** At the pace of an agent that has weeks. */
        WATCH,
        /** As fast as the budgets allow. */
        CHECK,
        /** The same, and through every document. */
        AUDIT
    }

    public Examination(Effort effort) {
        this.effort = effort;
    }

    public boolean isHasty() {
        return effort != Effort.WATCH;
    }

    public boolean isAudit() {
        return effort == Effort.AUDIT;
    }

    /** How many collections a poll takes in one round, given its usual number. */
    public int perRound(int usual) {
        return isHasty() ? Math.max(usual, HASTY_ROUND) : usual;
    }

    /** The other polls learn of a collection from its statistics, so they can finish only after those. */
    void note(String source, Backlog backlog) {
        backlogs.put(source, backlog);
        String first = StatsPoll.SPEC.name();
        if (backlog.isCleared() && (source.equals(first) || finished.contains(first))) {
            finished.add(source);
        }
    }

    public boolean isDone() {
        return !finished.isEmpty() && finished.containsAll(backlogs.keySet());
    }

    public double doneShare() {
        double total = backlogs.values().stream().mapToDouble(Backlog::total).sum();
        return isDone()
                ? 1
                : total == 0
                        ? 0
                        : backlogs.values().stream().mapToDouble(Backlog::done).sum() / total;
    }
}
