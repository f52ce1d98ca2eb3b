package io.mongowatch.source.write.oplog;

import io.mongowatch.source.member.ReplicaSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Chooses the member whose oplog is read: a secondary that keeps up, or else the primary. One that has failed is left
 * alone for a while.
 */
final class MemberChoice {
    private static final double JOIN_LAG_SECONDS = 5;

    /** An idle primary's no-op makes every secondary look ten seconds late for a moment. */
    private static final double LEAVE_LAG_SECONDS = 15;

    private static final long AVOIDED_MILLIS = 60_000;

    private final ReplicaSet set;
    private final Map<String, Long> avoidedUntilMillis = new HashMap<>();
    private String host = "";

    MemberChoice(ReplicaSet set) {
        this.set = set;
    }

    /** The member to read from now. It is the same one for as long as that is a good choice. */
    String choose(long now) {
        avoidedUntilMillis.values().removeIf(until -> until <= now);
        List<String> hosts = set.hosts();
        host = set.secondaries().stream()
                .filter(member ->
                        member.lagSeconds() <= (member.host().equals(host) ? LEAVE_LAG_SECONDS : JOIN_LAG_SECONDS))
                .map(ReplicaSet.Secondary::host)
                .filter(this::isUntried)
                .min(Comparator.comparing(each -> !each.equals(host)))
                .or(() -> hosts.stream().filter(this::isUntried).findFirst())
                .orElseGet(() -> Collections.min(
                        hosts, Comparator.comparing(each -> avoidedUntilMillis.getOrDefault(each, 0L))));
        return host;
    }

    /** Notes that the chosen member has failed, and says whether there is another that has not. */
    boolean avoid(long now) {
        avoidedUntilMillis.put(host, now + AVOIDED_MILLIS);
        return set.hosts().stream().anyMatch(this::isUntried);
    }

    /** Gives every member another chance. */
    void forgive() {
        avoidedUntilMillis.clear();
    }

    boolean isPrimary() {
        return set.hosts().get(0).equals(host);
    }

    private boolean isUntried(String member) {
        return !avoidedUntilMillis.containsKey(member);
    }
}
