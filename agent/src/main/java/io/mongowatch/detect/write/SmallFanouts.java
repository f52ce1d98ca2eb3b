package io.mongowatch.detect.write;

import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.collection.Work;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.RateWindow;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.SubjectMaps;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Sums what many small multi-document updates change. None runs long enough to be caught, but the stream counts the
 * documents and the collection's counters count the operations, so the two can be compared over five minutes.
 */
final class SmallFanouts {
    static final int WINDOW_SECONDS = 300;

    private static final int SLOT_SECONDS = 5;
    private static final double DOCUMENTS_PER_OPERATION = 5;

    /** Fewer are one storm each, or one that is still running and has not been counted. */
    private static final double MIN_OPERATIONS = 3;

    private final SubjectMap<Namespace, Counts> counts;

    /** What was counted in the part of the window for which both counts are known. */
    record Sum(
            double documents,
            double operations,
            double seconds,
            double oplogBytes,
            String root,
            boolean estimated,
            boolean paused) {
        boolean isFanout() {
            return operations >= MIN_OPERATIONS && documents >= DOCUMENTS_PER_OPERATION * operations;
        }
    }

    private static final class Counts {
        final RateWindow documents = new RateWindow(SLOT_SECONDS);
        final RateWindow operations = new RateWindow(SLOT_SECONDS);
        long countedFromMillis;
        long countedUntilMillis;
        long sampledMillis;
        double bytesPerDocument;
        /** The top-level field of most updates, by a running vote. */
        String root = "";

        int lead;

        /** The last write to that field. */
        @Nullable
        Write leading;

        void add(Write write) {
            documents.add(write.atMillis(), write.weight());
            sampledMillis = write.weight() > 1 ? write.atMillis() : sampledMillis;
            String path = write.paths().isEmpty() ? "" : write.paths().get(0);
            if (write.isLike(leading) || FieldPaths.holds(root, path)) {
                leading = write;
                lead = Math.min(lead + 1, 1000);
            } else if (--lead < 0) {
                root = FieldPaths.root(path);
                leading = null;
                lead = 0;
            }
        }
    }

    /** The busiest collections stay, and only they can reach the threshold. */
    SmallFanouts(SubjectMaps memory) {
        counts = memory.cache(each -> 2 * RateWindow.BYTES + 512);
    }

    void take(WriteBatch batch) {
        Namespace run = null;
        Counts own = null;
        for (Write write : batch.events()) {
            if (write.op() != Write.Op.UPDATE || write.isSingle()) {
                continue;
            }
            if (own == null || !write.namespace().equals(run)) {
                run = write.namespace();
                own = counts.touch(run, Counts::new);
                own.bytesPerDocument = (double) write.oplogBytes() / write.weight();
            }
            own.add(write);
        }
    }

    void take(CollectionWork done) {
        Counts own = counts.get(done.namespace());
        if (own != null && done.fromMillis().isPresent()) {
            long from = done.fromMillis().getAsLong();
            own.countedFromMillis = from == own.countedUntilMillis ? own.countedFromMillis : from;
            own.countedUntilMillis = done.stats().atMillis();
            own.operations.spread(done.sum(Work::writes), from, own.countedUntilMillis);
        }
    }

    /** Leaves what has been counted so far to the storm that made it. */
    void forget(Namespace namespace) {
        counts.remove(namespace);
    }

    /** The documents updated in the window in each collection, whatever the number of operations. */
    Map<Namespace, Double> updated(long streamedMillis) {
        counts.removeIf((namespace, own) -> own.documents.isIdle(streamedMillis));
        Map<Namespace, Double> updated = new HashMap<>();
        counts.entries()
                .forEach((namespace, own) -> updated.put(namespace, own.documents.sum(streamedMillis, WINDOW_SECONDS)));
        return updated;
    }

    /** Empty if the operations have not been counted lately. */
    Optional<Sum> sum(Namespace namespace, long streamedMillis) {
        return counts.find(namespace)
                .filter(own -> streamedMillis - own.countedUntilMillis < WINDOW_SECONDS * 500L)
                .map(own -> {
                    long end = Math.min(streamedMillis, own.countedUntilMillis);
                    int seconds = (int)
                            Math.max(0, Math.min(WINDOW_SECONDS, (end - own.countedFromMillis) / 1000 - SLOT_SECONDS));
                    double documents = own.documents.sum(end, seconds);
                    return new Sum(
                            documents,
                            own.operations.sum(end, seconds),
                            seconds,
                            documents * own.bytesPerDocument,
                            own.root,
                            end - own.sampledMillis < WINDOW_SECONDS * 1000L,
                            own.documents.sum(end, 60) < documents / 50);
                });
    }
}
