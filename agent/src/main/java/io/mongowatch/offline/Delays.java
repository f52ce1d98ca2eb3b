package io.mongowatch.offline;

import static java.util.Objects.requireNonNull;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.parse.member.SetStatus;
import java.util.DoubleSummaryStatistics;
import java.util.Map;

/**
 * By how much each member is meant to trail. Only a log has that setting, so without one a steady lag is taken for it.
 */
final class Delays {
    private static final int MAX_MEMBERS = 2000;
    private static final double LEAST_SECONDS = 30;

    /** An idle primary writes every ten seconds, and a heartbeat comes every two. */
    private static final double STEADY_SECONDS = 25;

    private final Map<String, Double> configured = new BoundedMap<>(MAX_MEMBERS);
    private final Map<String, DoubleSummaryStatistics> lags = new BoundedMap<>(MAX_MEMBERS);

    void configured(Map<String, Double> delays) {
        delays.forEach((member, seconds) -> configured.merge(member, seconds, Math::max));
    }

    void seen(SetStatus set) {
        set.members()
                .forEach(member -> member.state()
                        .lagSeconds()
                        .ifPresent(lags.computeIfAbsent(member.name(), unused -> new DoubleSummaryStatistics())));
    }

    double secondsOf(String member) {
        return configured.getOrDefault(member, guessed(member));
    }

    /** Zero unless no log has the member's setting, and it was never less far behind than this. */
    double guessed(String member) {
        DoubleSummaryStatistics lag = lags.get(member);
        boolean steady = lag != null
                && !configured.containsKey(member)
                && lag.getCount() > 1
                && lag.getMin() >= LEAST_SECONDS
                && lag.getAverage() - lag.getMin() <= STEADY_SECONDS;
        return steady ? requireNonNull(lag).getMin() + STEADY_SECONDS / 2 : 0;
    }
}
