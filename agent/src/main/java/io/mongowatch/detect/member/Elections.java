package io.mongowatch.detect.member;

import io.mongowatch.model.Labelled;
import io.mongowatch.model.member.Leadership;
import io.mongowatch.signal.Trend;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One replica set's elections in the last hour, and the restarts that account for some of them. */
final class Elections {
    static final long REMEMBERED_MILLIS = 3_600_000;
    static final int SIZE_BYTES = 4096;
    private static final int MAX_KEPT = 48;
    /** A member hands over when it stops, and takes over again by its priority when it is back. */
    private static final int ELECTIONS_PER_RESTART = 2;

    private final Deque<Election> held = new ArrayDeque<>();
    private final Trend restarts = new Trend(MAX_KEPT);
    private @Nullable Leadership last;

    record Election(long atMillis, Reason reason) {}

    enum Reason implements Labelled {
        PRIMARY_LOST,
        STEP_DOWN,
        PRIORITY_TAKEOVER,
        CATCHUP_TAKEOVER,
        UNKNOWN;

        static Reason of(String serversWord) {
            return switch (serversWord) {
                case "electionTimeout" -> PRIMARY_LOST;
                case "stepUpRequest", "stepUpRequestSkipDryRun", "singleNodePromptElection" -> STEP_DOWN;
                case "priorityTakeover" -> PRIORITY_TAKEOVER;
                case "catchupTakeover" -> CATCHUP_TAKEOVER;
                default -> UNKNOWN;
            };
        }

        boolean isOrderly() {
            return this == STEP_DOWN || this == PRIORITY_TAKEOVER;
        }
    }

    void take(Leadership now) {
        Leadership before = last;
        last = now;
        // After a gap it is not known when the terms between went by.
        if (before == null || now.term() <= before.term() || now.atMillis() - before.atMillis() > 120_000) {
            return;
        }
        Reason reason = Reason.of(now.reason());
        // Split votes raise the term too, but only a failover has those.
        long count = reason.isOrderly() ? Math.min(MAX_KEPT, now.term() - before.term()) : 1;
        for (int i = 0; i < count; i++) {
            if (held.size() == MAX_KEPT) {
                held.remove();
            }
            held.add(new Election(now.atMillis(), reason));
        }
    }

    void restarted(long atMillis) {
        restarts.add(atMillis, 1);
    }

    /** The elections since a time that no restart of a member accounts for, oldest first. */
    List<Election> unexplainedSince(long millis) {
        int excused = ELECTIONS_PER_RESTART * restarts.since(millis).size();
        List<Election> left = new ArrayList<>();
        for (Election election : held) {
            if (election.atMillis() >= millis && !(election.reason().isOrderly() && excused-- > 0)) {
                left.add(election);
            }
        }
        return left;
    }
}
