package io.mongowatch.ledger.write;

import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.write.WriteGroup;
import io.mongowatch.signal.RateWindow;
import java.util.stream.IntStream;

/** A run of writes by any means and at any pace, which may be going through a large collection. */
public final class LongRun extends Run {
    private static final int RECENT_SECONDS = 10;

    /** Writes at this fraction of its pace are ordinary traffic, and count only if the pace comes back. */
    private static final double TRICKLE = 0.1;

    private final RateWindow recent = new RateWindow();
    private final KeySample keys = new KeySample();
    private double documents;
    private double events;
    private double trickled;
    private double outOf;
    private boolean estimated;

    LongRun(Place place, long startMillis, double usualPerSecond) {
        super(place, startMillis, usualPerSecond);
        lastMillis = startMillis;
    }

    int sizeBytes() {
        return RateWindow.BYTES + 256 + 2 * place().root().length() + keys.sizeBytes();
    }

    void add(WriteGroup group) {
        long atMillis = group.lastMillis();
        recent.add(atMillis, group.count());
        trickled += group.count();
        estimated |= group.isEstimated();
        if (atMillis <= lastMillis || recent.perSecond(atMillis + 1000, RECENT_SECONDS) >= TRICKLE * perSecond()) {
            lastMillis = Math.max(lastMillis, atMillis);
            documents += trickled;
            events += trickled * group.events() / group.count();
            trickled = 0;
            group.forEachKeyHash(keys::add);
        }
    }

    /** A count that was taken after its deletes lacks them. */
    void counted(CollectionStats stats) {
        outOf = Math.max(
                outOf, stats.documents() + (place().delete() && stats.atMillis() >= lastMillis ? documents : 0));
    }

    /** If its last seconds outweigh all before them, it begins with those, and the rest was ordinary traffic. */
    public void startAtSurge() {
        double surge = recent.sum(lastMillis + 1000, RECENT_SECONDS);
        if (seconds() > 6 * RECENT_SECONDS && surge > documents / 2) {
            int surgeSeconds = IntStream.rangeClosed(1, RECENT_SECONDS)
                    .filter(back -> recent.sum(lastMillis + 1000, back) >= 0.95 * surge)
                    .findFirst()
                    .orElse(RECENT_SECONDS);
            usualPerSecond = (documents - surge) / (seconds() - RECENT_SECONDS);
            startMillis = lastMillis - 1000L * surgeSeconds;
            events *= surge / documents;
            documents = surge;
        }
    }

    /**
     * Takes this run for the rest of one that was counted before a restart. What it wrote meanwhile is left out.
     *
     * @param share how much of the collection the earlier documents were
     */
    public void prepend(double earlierDocuments, double earlierSeconds, double share) {
        estimated = true;
        events += earlierDocuments * events / documents;
        documents += earlierDocuments;
        startMillis -= Math.round(1000 * earlierSeconds);
        outOf = Math.max(outOf, earlierDocuments / share);
    }

    /**
     * The share of its updates that went to a document for the second time. A sampled stream hides them in proportion.
     */
    public double repeats() {
        return events == 0 ? 0 : keys.repeats() * documents / events;
    }

    /** Whether some of its writes were counted from a sample, or may have been missed in a restart. */
    public boolean isEstimated() {
        return estimated;
    }

    /** The collection's documents when it began, as far as that is known. */
    public double outOf() {
        return outOf;
    }

    @Override
    public double documents() {
        return documents;
    }

    @Override
    public double seconds() {
        return Math.max(1, (lastMillis - startMillis) / 1000.0);
    }
}
