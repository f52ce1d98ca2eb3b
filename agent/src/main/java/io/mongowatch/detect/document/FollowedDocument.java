package io.mongowatch.detect.document;

import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.model.write.Write;
import io.mongowatch.signal.Trend;
import java.util.Map;

/** A document whose size is being followed, and when to measure it next. */
final class FollowedDocument {
    /** Its measurements, and a few paths of the length that the server allows through. */
    static final int SIZE_BYTES = Trend.sizeBytes(SizeHistory.POINTS) + 1024;

    private static final long MIN_REST_MILLIS = 2500;
    private static final long MAX_REST_MILLIS = 6000;
    private static final long IDLE_REST_MILLIS = 600_000;
    /** A write heard of this shortly before an answer may have come after the server read the document. */
    private static final long ANSWER_MILLIS = 1000;

    /** Time for the longest rest of a busy document, and for its turn among the others. */
    private static final long OVERDUE_MILLIS = 20_000;

    final SizeHistory sizes = new SizeHistory();
    private final GrowingField field = new GrowingField();
    private String shard = "";
    private long writtenMillis;
    private long wokenMillis;
    private long fieldsMillis;

    /** It may have been written while no agent ran, so it counts as written now. */
    void restore(TrackedDocument saved, long now) {
        wokenMillis = now;
        writtenMillis = now;
        if (sizes.isEmpty()) {
            shard = saved.shard();
            saved.sizes().forEach(point -> sizes.add(point.atMillis(), point.value()));
            field.measured(Map.of(saved.field(), sizes.size()));
        }
    }

    void written(Write write, String onShard, long now) {
        if (!wasWrittenSinceMeasured()) {
            wokenMillis = now;
        }
        writtenMillis = now;
        shard = onShard;
        if (!write.largestPath().isEmpty()) {
            field.updated(write.largestPath());
        }
    }

    void fieldsMeasured(Map<String, Double> fields, long now) {
        field.measured(fields);
        fieldsMillis = now;
    }

    private boolean wasWrittenSinceMeasured() {
        return sizes.isEmpty() || writtenMillis > sizes.lastMillis() - ANSWER_MILLIS;
    }

    /** Whether a write has waited too long for a measurement. The time for which it was idle before does not count. */
    boolean isOverdue(long now) {
        return wasWrittenSinceMeasured() && now - Math.max(wokenMillis, sizes.lastMillis()) > OVERDUE_MILLIS;
    }

    /** Up to when its size is known: its last measurement or, if it has not been written since, as far as writes have been read. */
    long knownUntilMillis(long streamedMillis) {
        return wasWrittenSinceMeasured() ? sizes.lastMillis() : Math.max(sizes.lastMillis(), streamedMillis);
    }

    /** A busy document that does not grow is measured less often, and an idle one hardly at all. */
    long dueMillis() {
        long steady = sizes.lastMillis() - sizes.lastRiseMillis();
        return sizes.isEmpty()
                ? 0
                : sizes.lastMillis()
                        + (wasWrittenSinceMeasured()
                                ? Math.max(MIN_REST_MILLIS, Math.min(MAX_REST_MILLIS, steady / 10))
                                : IDLE_REST_MILLIS);
    }

    /** Fields are sized a few times as growth begins, and rarely after that. */
    boolean wantsFields(long now) {
        return sizes.rises() > 0
                && sizes.lastRiseMillis() > fieldsMillis
                && now - fieldsMillis > (sizes.rises() < 6 ? 8000 : 120_000);
    }

    String shard() {
        return shard;
    }

    String field() {
        return field.path();
    }
}
