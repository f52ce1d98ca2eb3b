package io.mongowatch.detect.write;

import io.mongowatch.model.write.Write;
import io.mongowatch.signal.RateWindow;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Finds the most updated document of one collection, in little memory. It counts hashes, and keeps only the leader's
 * key.
 */
final class BusiestDocument {
    static final int SIZE_BYTES = 40 * 1024;
    private static final int MAX_COUNTED = 512;
    private static final long HALVED_MILLIS = 30_000;
    private static final double MIN_UPDATES = 5;
    private static final double LEAD = 3;

    /** A rate over less time than this is not compared with the conflicts. */
    private static final int MIN_SECONDS = 10;

    private final Map<Integer, Double> counts = new HashMap<>();
    private final RateWindow allWrites = new RateWindow();
    private double total;
    private @Nullable Write leader;
    private long halvedMillis;
    private long firstMillis;
    private long sampledMillis;

    void take(Write write) {
        firstMillis = firstMillis == 0 ? write.atMillis() : firstMillis;
        allWrites.add(write.atMillis(), write.weight());
        sampledMillis = write.weight() > 1 ? write.atMillis() : sampledMillis;
        if (write.atMillis() - halvedMillis > HALVED_MILLIS) {
            halvedMillis = write.atMillis();
            counts.replaceAll((hash, count) -> count / 2);
            total /= 2;
        }
        if (counts.size() >= MAX_COUNTED) {
            double median = counts.values().stream()
                    .sorted()
                    .skip(MAX_COUNTED / 2)
                    .findFirst()
                    .orElseThrow();
            counts.values().removeIf(count -> count <= median);
        }
        total++;
        double count = counts.merge(write.key().hashCode(), 1.0, Double::sum);
        Write before = leader;
        if (before == null || before.key().equals(write.key()) || count > countOf(before)) {
            leader = write;
        }
    }

    private double countOf(Write write) {
        return counts.getOrDefault(write.key().hashCode(), 0.0);
    }

    /** The leader's last update, if it is recent and the leader stands out. */
    Optional<Write> standingOut(long streamedMillis) {
        return Optional.ofNullable(leader)
                .filter(write -> ratedSeconds(streamedMillis) >= MIN_SECONDS
                        && streamedMillis - write.atMillis() <= HALVED_MILLIS
                        && countOf(write) >= leastToStandOut());
    }

    /** Several times the updates of the tenth busiest. */
    private double leastToStandOut() {
        double tenth = counts.values().stream()
                .sorted(Comparator.reverseOrder())
                .skip(9)
                .findFirst()
                .orElse(0.0);
        return Math.max(MIN_UPDATES, LEAD * tenth);
    }

    double leaderWritesPerSecond(long streamedMillis) {
        return leader == null ? 0 : countOf(leader) / total * writesPerSecond(streamedMillis);
    }

    /** The rate of all the documents that stand out, any of which may be making conflicts. */
    double busyWritesPerSecond(long streamedMillis) {
        double least = leastToStandOut();
        double busy = counts.values().stream()
                .mapToDouble(Double::doubleValue)
                .filter(count -> count >= least)
                .sum();
        return busy / Math.max(1, total) * writesPerSecond(streamedMillis);
    }

    double writesPerSecond(long streamedMillis) {
        return allWrites.perSecond(streamedMillis, ratedSeconds(streamedMillis));
    }

    /** Whether its rates come from a sample of the writes. */
    boolean isEstimated(long streamedMillis) {
        return streamedMillis - sampledMillis <= 1000L * Contention.RATED_SECONDS;
    }

    /** The whole seconds, up to half a minute, since it was given its first write. */
    private int ratedSeconds(long streamedMillis) {
        return (int) Math.max(1, Math.min(Contention.RATED_SECONDS, streamedMillis / 1000 - firstMillis / 1000 - 1));
    }
}
