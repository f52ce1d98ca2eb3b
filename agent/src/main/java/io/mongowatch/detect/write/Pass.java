package io.mongowatch.detect.write;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Scoped;
import io.mongowatch.model.write.Write;
import java.util.stream.IntStream;

/** A stretch of deletes, or of updates to one top-level field, in one collection. A sample of its keys shows whether it comes back to documents. */
final class Pass {
    static final int SIZE_BYTES = 3400;
    private static final int SAMPLED_KEYS = 384;

    final long startMillis;
    /** The pace of the same kind of write just before, which is ordinary traffic. */
    final double usualPerSecond;

    long lastMillis;
    double documents;
    /** The collection's documents when it began, as far as that is known. */
    double outOf;

    boolean reported;
    boolean leftToStorm;

    private final int[] hashes = new int[SAMPLED_KEYS];
    private final int[] counts = new int[SAMPLED_KEYS];
    private int sampled;
    private int skippedBits;
    private double events;

    /** What a pass is of. The root is empty for deletes and for whole documents. */
    record Kind(@Override Namespace subject, boolean delete, String root) implements Scoped {}

    Pass(long startMillis, double usualPerSecond) {
        this.startMillis = startMillis;
        this.usualPerSecond = usualPerSecond;
        lastMillis = startMillis;
    }

    void take(Write write) {
        lastMillis = Math.max(lastMillis, write.atMillis());
        documents += write.weight();
        events++;
        // Neighbouring keys have related checksums, and the multiplication spreads those.
        int hash = (int) (write.key().hashCode() * 0x9E3779B97F4A7C15L >>> 32);
        if (isSampled(hash)) {
            count(hash);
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

    double seconds() {
        return Math.max(1, (lastMillis - startMillis) / 1000.0);
    }

    double perSecond() {
        return documents / seconds();
    }
}
