package io.mongowatch.ledger.write;

import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.collection.Work;
import io.mongowatch.model.write.WriteGroup;
import io.mongowatch.signal.RateWindow;
import java.util.Optional;

/**
 * One collection's updates that may be multi-document writes, over five minutes. Small ones are never caught running,
 * but the stream counts their documents and the server their operations, so the two can be compared.
 */
public final class UpdateSum {
    public static final int WINDOW_SECONDS = 300;
    static final int SIZE_BYTES = 2 * RateWindow.BYTES + 512;
    private static final int SLOT_SECONDS = 5;

    private final RateWindow documents = new RateWindow(SLOT_SECONDS);
    private final RateWindow operations = new RateWindow(SLOT_SECONDS);
    private long countedFromMillis;
    private long countedUntilMillis;
    private long sampledMillis;
    private double bytesPerDocument;

    /** The top-level field of most updates, and by how many it leads the others together. */
    private String root = "";

    private double lead;

    /** What was counted in the part of the window for which both counts are known. */
    public record Counted(
            String root,
            double documents,
            double operations,
            double seconds,
            double oplogBytes,
            boolean estimated,
            boolean paused) {}

    void add(WriteGroup group) {
        documents.add(group.lastMillis(), group.count());
        sampledMillis = group.isEstimated() ? group.lastMillis() : sampledMillis;
        bytesPerDocument = group.oplogBytes() / group.count();
        lead += group.firstRoot().equals(root) ? group.count() : -group.count();
        root = lead < 0 ? group.firstRoot() : root;
        lead = Math.min(Math.abs(lead), documents(group.lastMillis() + SLOT_SECONDS * 1000));
    }

    void add(CollectionWork done, long fromMillis) {
        countedFromMillis = fromMillis == countedUntilMillis ? countedFromMillis : fromMillis;
        countedUntilMillis = done.stats().atMillis();
        operations.spread(done.sum(Work::writes), fromMillis, countedUntilMillis);
    }

    boolean isIdle(long millis) {
        return documents.isIdle(millis);
    }

    /** The documents updated in the window, whatever the number of operations. */
    public double documents(long streamedMillis) {
        return documents.sum(streamedMillis, WINDOW_SECONDS);
    }

    /** Empty if the operations have not been counted lately. */
    public Optional<Counted> counted(long streamedMillis) {
        if (streamedMillis - countedUntilMillis >= WINDOW_SECONDS * 500L) {
            return Optional.empty();
        }
        long end = Math.min(streamedMillis, countedUntilMillis);
        int seconds = (int) Math.max(0, Math.min(WINDOW_SECONDS, (end - countedFromMillis) / 1000 - SLOT_SECONDS));
        double sum = documents.sum(end, seconds);
        boolean estimated = end - sampledMillis < WINDOW_SECONDS * 1000L;
        boolean paused = documents.sum(end, 60) < sum / 50;
        return Optional.of(new Counted(
                root, sum, operations.sum(end, seconds), seconds, sum * bytesPerDocument, estimated, paused));
    }
}
