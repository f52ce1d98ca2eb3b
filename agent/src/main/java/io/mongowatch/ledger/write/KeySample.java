package io.mongowatch.ledger.write;

import java.util.Arrays;
import java.util.stream.IntStream;

/** Tells whether writes come back to documents, from all the writes to an ever smaller share of the keys. */
final class KeySample {
    private static final int MAX_KEYS = 384;

    private int[] hashes = new int[MAX_KEYS / 64];
    private int[] counts = new int[MAX_KEYS / 64];
    private int size;

    /** A key is sampled if its hash begins with this many zeros. */
    private int skippedBits;

    int sizeBytes() {
        return 2 * Integer.BYTES * hashes.length;
    }

    void add(int keyHash) {
        // Neighbouring keys have related checksums, and the multiplication spreads those.
        int hash = (int) ((keyHash * 0x9E3779B97F4A7C15L) >>> 32);
        if (!isSampled(hash)) {
            return;
        }
        for (int i = 0; i < size; i++) {
            if (hashes[i] == hash) {
                counts[i]++;
                return;
            }
        }
        if (size == hashes.length) {
            hashes = Arrays.copyOf(hashes, 2 * size);
            counts = Arrays.copyOf(counts, 2 * size);
        }
        hashes[size] = hash;
        counts[size++] = 1;
        while (size == MAX_KEYS) {
            halve();
        }
    }

    private boolean isSampled(int hash) {
        return Integer.numberOfLeadingZeros(hash) >= skippedBits;
    }

    private void halve() {
        skippedBits++;
        int kept = 0;
        for (int i = 0; i < size; i++) {
            if (isSampled(hashes[i])) {
                hashes[kept] = hashes[i];
                counts[kept++] = counts[i];
            }
        }
        size = kept;
    }

    /** The share of the writes that went to a key that had been written before. */
    double repeats() {
        return size == 0
                ? 0
                : 1 - (double) size / IntStream.of(counts).limit(size).sum();
    }
}
