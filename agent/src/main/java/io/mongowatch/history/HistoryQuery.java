package io.mongowatch.history;

import io.mongowatch.finding.Finding;
import io.mongowatch.model.ClusterEvent;
import java.time.Instant;

/**
 * A span of time on the wall clock, to which whatever overlaps it belongs.
 *
 * @param findingId empty for the episodes of all findings
 */
public record HistoryQuery(long sinceMillis, long untilMillis, String findingId) {
    public boolean matches(Finding finding) {
        Instant resolved = finding.resolvedAt();
        return (findingId.isEmpty() || findingId.equals(finding.id()))
                && finding.startedAt().toEpochMilli() <= untilMillis
                && (resolved == null || resolved.toEpochMilli() >= sinceMillis);
    }

    boolean matches(ClusterEvent event) {
        return event.atMillis() <= untilMillis && event.untilMillis().orElse(event.atMillis()) >= sinceMillis;
    }
}
