package io.mongowatch.ledger.document;

import io.mongowatch.model.Key;

/**
 * What has been written to each of one collection's documents, by a hash of its key. It holds no objects, since a storm
 * passes millions of documents through it. Two keys with one hash share a tally, which is rare and costs only a probe.
 */
final class WriteTallies {
    private Generation young = new Generation(4);
    private Generation old = new Generation(1);

    /** The place of the tally that {@link #select} chose last. */
    private int slot;

    /** An open-addressed table that is at most half full. A hash of zero marks a free place. */
    private static final class Generation {
        final int[] hashes;
        final float[] mightBe;

        /** The time of the last measurement or, before the first, minus the number of writes. */
        final long[] marks;

        int size;

        Generation(int places) {
            hashes = new int[places];
            mightBe = new float[places];
            marks = new long[places];
        }

        int slotOf(int hash) {
            int mask = hashes.length - 1;
            int at = ((hash * 0x9E3779B9) >>> 8) & mask;
            while (hashes[at] != hash && hashes[at] != 0) {
                at = (at + 1) & mask;
            }
            return at;
        }

        /** Takes a tally from another generation, where a free place reads as an empty one. */
        int add(int hash, Generation source, int from) {
            int at = slotOf(hash);
            hashes[at] = hash;
            mightBe[at] = source.mightBe[from];
            marks[at] = source.marks[from];
            size++;
            return at;
        }

        Generation doubled() {
            Generation larger = new Generation(2 * hashes.length);
            for (int at = 0; at < hashes.length; at++) {
                if (hashes[at] != 0) {
                    larger.add(hashes[at], this, at);
                }
            }
            return larger;
        }
    }

    /** Chooses the tally that the other methods read and change, and says whether that took a new place. */
    boolean select(Key key) {
        int hash = key.hashCode() == 0 ? 1 : key.hashCode();
        slot = young.slotOf(hash);
        if (young.hashes[slot] != 0) {
            return false;
        }
        if (2 * young.size >= young.hashes.length) {
            young = young.doubled();
        }
        slot = young.add(hash, old, old.slotOf(hash));
        return true;
    }

    /** The last measured size or a lower bound, plus all that was written since. */
    double mightBe() {
        return young.mightBe[slot];
    }

    boolean isMeasured() {
        return young.marks[slot] > 0;
    }

    long measuredMillis() {
        return young.marks[slot];
    }

    /** The writes to a document that has not been measured. */
    long writes() {
        return -young.marks[slot];
    }

    void written(double mightBe) {
        young.mightBe[slot] = (float) mightBe;
        young.marks[slot] -= isMeasured() ? 0 : 1;
    }

    void measured(double sizeBytes, long now) {
        young.mightBe[slot] = (float) sizeBytes;
        young.marks[slot] = now;
    }

    /** Its tallies, and two more for the table itself. */
    int size() {
        return 2 + young.size + old.size;
    }

    boolean isEmpty() {
        return young.size + old.size == 0;
    }

    /** Forgets the documents that have not been written since this was last called. */
    void age() {
        old = young;
        young = new Generation(4 * old.size >= old.hashes.length ? old.hashes.length : 4);
    }
}
