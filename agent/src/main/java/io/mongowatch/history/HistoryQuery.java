package io.mongowatch.history;

import io.mongowatch.finding.Finding;
import io.mongowatch.model.ClusterEvent;
import io.mongowatch.model.Namespace;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A span of time on the wall clock, to which whatever overlaps it belongs.
 *
 * @param findingId empty for the episodes of all findings
 * @param namespace empty for those of all collections, and of none
 */
public record HistoryQuery(long sinceMillis, long untilMillis, String findingId, String namespace) {
    public HistoryQuery(long sinceMillis, long untilMillis, String findingId) {
        this(sinceMillis, untilMillis, findingId, "");
    }

    private boolean covers(@Nullable Namespace other) {
        return namespace.isEmpty() || namespace.equals(String.valueOf(other));
    }

    public boolean matches(Finding finding) {
        Instant resolved = finding.resolvedAt();
        return (findingId.isEmpty() || findingId.equals(finding.id()))
                && covers(finding.diagnosis().namespace())
                && finding.startedAt().toEpochMilli() <= untilMillis
                && (resolved == null || resolved.toEpochMilli() >= sinceMillis);
    }

    boolean matches(ClusterEvent event) {
        return covers(event.namespace())
                && event.atMillis() <= untilMillis
                && event.untilMillis().orElse(event.atMillis()) >= sinceMillis;
    }
}
