package io.mongowatch.detect.write;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Scoped;
import io.mongowatch.model.write.Write;
import io.mongowatch.signal.RateWindow;
import java.util.stream.IntStream;

/** A stretch of deletes, or of updates to one top-level field, in one collection. A sample of its keys shows whether it comes back to documents. */
final class Pass {
    static final int SIZE_BYTES = 3700;
    private static final int SAMPLED_KEYS = 384;
    private static final int RECENT_SECONDS = 10;
    /** Writes at this fraction of its pace are ordinary traffic, and count only if the pace comes back. */
    private static final double TRICKLE = 10;

    long startMillis;
    /** The pace of the same kind of write just before, which is ordinary traffic. */
    double usualPerSecond;

    /** Its last write that kept up the pace. */
    long lastMillis;

    double documents;
    /** The collection's documents when it began, as far as that is known. */
    double outOf;

    boolean reported;

    /** Whether another detector has reported it, as a storm or as a loss. */
    boolean leftToOther;

    /** How many of its deletes are known to be the TTL monitor's. */
    double expired;

    /** How many of them the log shows to be an application's. */
    double deletedByClients;

    long searchedMillis;

    private final int[] hashes = new int[SAMPLED_KEYS];
    private final int[] counts = new int[SAMPLED_KEYS];
    private final RateWindow recent = new RateWindow();
    private int sampled;
    private int skippedBits;
    private double events;
    private double trickled;

    /** What a pass is of. The root is empty for deletes and for whole documents. */
    record Kind(@Override Namespace subject, boolean delete, String root) implements Scoped {}

    Pass(long startMillis, double usualPerSecond) {
        this.startMillis = startMillis;
        this.usualPerSecond = usualPerSecond;
        lastMillis = startMillis;
    }

    void take(Write write) {
        recent.add(write.atMillis(), write.weight());
        if (write.atMillis() > lastMillis
                && recent.perSecond(write.atMillis() + 1000, RECENT_SECONDS) < perSecond() / TRICKLE) {
            trickled += write.weight();
            return;
        }
        lastMillis = Math.max(lastMillis, write.atMillis());
        documents += write.weight() + trickled;
        events += trickled / write.weight();
        trickled = 0;
        events++;
        // Neighbouring keys have related checksums, and the multiplication spreads those.
        int hash = (int) ((write.key().hashCode() * 0x9E3779B97F4A7C15L) >>> 32);
        if (isSampled(hash)) {
            count(hash);
        }
    }

    /** If its last seconds outweigh all before them, it begins with those, and the rest was ordinary traffic. */
    void startAtSurge() {
        double surge = recent.sum(lastMillis + 1000, RECENT_SECONDS);
        if (!reported && seconds() > 6 * RECENT_SECONDS && surge > documents / 2) {
            usualPerSecond = (documents - surge) / (seconds() - RECENT_SECONDS);
            startMillis = lastMillis
                    - 1000L
                            * IntStream.rangeClosed(1, RECENT_SECONDS)
                                    .filter(back -> recent.sum(lastMillis + 1000, back) >= 0.95 * surge)
                                    .findFirst()
                                    .orElse(RECENT_SECONDS);
            events *= surge / documents;
            documents = surge;
            expired = 0;
        }
    }

    private boolean isSampled(int hash) {
        return Integer.numberOfLeadingZeros(hash) >= skippedBits;
    }

    private void count(int hash) {
        for (int i = 0; i < sampled; i++) {
            if (hashes[i] == hash) {
                counts[i]++;
                return;
            }
        }
        hashes[sampled] = hash;
        counts[sampled++] = 1;
        while (sampled == SAMPLED_KEYS) {
            halveSample();
        }
    }

    private void halveSample() {
        skippedBits++;
        int kept = 0;
        for (int i = 0; i < sampled; i++) {
            if (isSampled(hashes[i])) {
                hashes[kept] = hashes[i];
                counts[kept++] = counts[i];
            }
        }
        sampled = kept;
    }

    /** The share of its writes that went to a document which it had written before. A sampled stream hides repeats in proportion. */
    double repeats() {
        int writes = IntStream.of(counts).limit(sampled).sum();
        return writes == 0 ? 0 : (1 - (double) sampled / writes) * documents / events;
    }

    boolean isExpiry() {
        return expired >= documents / 2 && deletedByClients < documents / 2;
    }

    double seconds() {
        return Math.max(1, (lastMillis - startMillis) / 1000.0);
    }

    double perSecond() {
        return documents / seconds();
    }
}
