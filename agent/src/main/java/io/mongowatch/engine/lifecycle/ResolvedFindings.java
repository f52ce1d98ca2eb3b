package io.mongowatch.engine.lifecycle;

import io.mongowatch.finding.Episode;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.BoundedMap;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;

/** The findings that resolved last, for the page and for those that come back after a pause. */
final class ResolvedFindings {
    private static final int MAX_LISTED = 50;
    private static final int MAX_REMEMBERED = 1000;
    private static final double MIN_PAUSE_SECONDS = 600;

    private final Deque<Finding> listed = new ArrayDeque<>();
    private final Map<String, Episode> lastEpisodes = new BoundedMap<>(MAX_REMEMBERED);

    /** What a finding brings along from its last episode. */
    record Earlier(Instant lastSeenAt, double secondsTowardAlert) {
        static final Earlier NONE = new Earlier(Instant.MIN, 0);
    }

    /** Takes them most recent first. */
    void restore(Finding finding) {
        listed.add(finding);
        lastEpisodes.put(finding.id(), finding.episode());
    }

    void add(Finding finding) {
        listed.addFirst(finding);
        lastEpisodes.put(finding.id(), finding.episode());
        if (listed.size() > MAX_LISTED) {
            listed.removeLast();
        }
    }

    /**
     * Notes that a finding is open again. A rest of up to
     * ten minutes, or the alert's own wait if that is longer, is a pause. A longer one starts the wait again.
     */
    Earlier reopen(String id, Instant now, double afterSeconds) {
        listed.removeIf(finding -> finding.id().equals(id));
        Episode last = lastEpisodes.remove(id);
        if (last == null) {
            return Earlier.NONE;
        }
        boolean paused =
                Duration.between(last.lastSeenAt(), now).toSeconds() <= Math.max(MIN_PAUSE_SECONDS, afterSeconds);
        return new Earlier(last.lastSeenAt(), paused ? last.activeSeconds() + last.earlierSeconds() : 0);
    }

    List<Finding> newestFirst() {
        return List.copyOf(listed);
    }
}
