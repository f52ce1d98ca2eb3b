package io.mongowatch.detect.write;

import io.mongowatch.model.write.Write;
import io.mongowatch.signal.RateWindow;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds the most updated document of one collection, in little memory. It counts hashes, and keeps only the leader's key. */
final class BusiestDocument {
    static final int SIZE_BYTES = 40 * 1024;
    private static final int MAX_COUNTED = 512;
    private static final long HALVED_MILLIS = 30_000;
    private static final double MIN_UPDATES = 5;
    private static final double LEAD = 3;

    private final Map<Integer, Double> counts = new HashMap<>();
    private final RateWindow allWrites = new RateWindow();
    private RateWindow leaderWrites = new RateWindow();
    private @Nullable Write leader;
    private long halvedMillis;
    private long firstMillis;

    void take(Write write) {
        firstMillis = firstMillis == 0 ? write.atMillis() : firstMillis;
        allWrites.add(write.atMillis(), write.weight());
        if (write.atMillis() - halvedMillis > HALVED_MILLIS) {
            halvedMillis = write.atMillis();
            counts.replaceAll((hash, count) -> count / 2);
        }
        if (counts.size() >= MAX_COUNTED) {
            double median = counts.values().stream()
                    .sorted()
                    .skip(MAX_COUNTED / 2)
                    .findFirst()
                    .orElseThrow();
            counts.values().removeIf(count -> count <= median);
        }
        double count = counts.merge(write.key().hashCode(), 1.0, Double::sum);
        Write before = leader;
        boolean same = before != null && before.key().equals(write.key());
        if (same || before == null || count > counts.getOrDefault(before.key().hashCode(), 0.0)) {
            leaderWrites = same ? leaderWrites : new RateWindow();
            leaderWrites.add(write.atMillis(), write.weight());
            leader = write;
        }
    }

    /** The leader's last update, if it is recent and the leader has several times the updates of the tenth busiest. */
    Optional<Write> standingOut(long streamedMillis) {
        double tenth = counts.values().stream()
                .sorted(Comparator.reverseOrder())
                .skip(9)
                .findFirst()
                .orElse(0.0);
        return Optional.ofNullable(leader)
                .filter(write -> streamedMillis - write.atMillis() <= HALVED_MILLIS)
                .filter(write ->
                        counts.getOrDefault(write.key().hashCode(), 0.0) >= Math.max(MIN_UPDATES, LEAD * tenth));
    }

    double leaderWritesPerSecond(long streamedMillis) {
        return leaderWrites.perSecond(streamedMillis, ratedSeconds(streamedMillis));
    }

    double writesPerSecond(long streamedMillis) {
        return allWrites.perSecond(streamedMillis, ratedSeconds(streamedMillis));
    }

    /** The whole seconds, up to half a minute, since it was given its first write. */
    private int ratedSeconds(long streamedMillis) {
        return (int) Math.max(1, Math.min(Contention.RATED_SECONDS, streamedMillis / 1000 - firstMillis / 1000 - 1));
    }
}
