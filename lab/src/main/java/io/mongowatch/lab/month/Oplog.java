package io.mongowatch.lab.month;

import io.mongowatch.model.write.Write;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;

/** One replica set's oplog: its bytes by the minute, and the entries that a stream may still ask for. */
final class Oplog {
    final double maxBytes;

    private final Deque<Slice> slices = new ArrayDeque<>();
    private final List<Write> entries = new ArrayList<>();
    private int ordered;
    private double bytes;

    private static final class Slice {
        final long fromMillis;
        double bytes;

        Slice(long fromMillis) {
            this.fromMillis = fromMillis;
        }
    }

    /** Starts with two days of steady writes behind it. */
    Oplog(double maxBytes, double earlierBytesPerSecond, long now) {
        this.maxBytes = maxBytes;
        for (long at = now - 2 * Days.DAY; at < now; at += Days.MINUTE) {
            grow(at, 60 * earlierBytesPerSecond);
        }
    }

    void append(Write write) {
        entries.add(write);
        grow(write.atMillis(), (double) write.oplogBytes());
    }

    private void grow(long atMillis, double added) {
        if (slices.isEmpty() || atMillis - slices.getLast().fromMillis >= Days.MINUTE) {
            slices.add(new Slice(atMillis));
        }
        slices.getLast().bytes += added;
        bytes += added;
        while (bytes > maxBytes && slices.size() > 1) {
            bytes -= slices.remove().bytes;
        }
    }

    /** Puts the entries of one step in order, since its activities write one after another. */
    void endStep() {
        entries.subList(ordered, entries.size()).sort(Comparator.comparingLong(Write::atMillis));
        ordered = entries.size();
    }

    long oldestMillis() {
        return slices.getFirst().fromMillis;
    }

    double bytes() {
        return bytes;
    }

    /** A view of the entries from a time on. */
    List<Write> from(long millis) {
        int first = entries.size();
        while (first > 0 && entries.get(first - 1).atMillis() >= millis) {
            first--;
        }
        return entries.subList(first, entries.size());
    }

    /** Frees the entries that no stream will read again. They still count toward the window. */
    void release(long beforeMillis) {
        entries.subList(0, entries.size() - from(beforeMillis).size()).clear();
        ordered = entries.size();
    }
}
