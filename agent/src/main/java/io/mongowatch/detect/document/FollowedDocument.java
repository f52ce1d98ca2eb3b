package io.mongowatch.detect.document;

import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Point;
import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.model.write.Write;
import io.mongowatch.signal.Trend;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** A document whose size is being followed, and when to measure it next. */
final class FollowedDocument {
    /** Its measurements, and a few paths of the length that the server allows through. */
    static final int SIZE_BYTES = Trend.sizeBytes(SizeHistory.POINTS) + 1024;

    private static final long MIN_REST_MILLIS = 2500;
    private static final long MAX_STEADY_REST_MILLIS = 6000;
    private static final long MAX_GROWING_REST_MILLIS = 300_000;
    private static final long IDLE_REST_MILLIS = 600_000;

    /** A write heard of this shortly before an answer may have come after the server read the document. */
    private static final long ANSWER_MILLIS = 1000;

    /** Time for the longest rest of a busy document, and for its turn among the others. */
    private static final long OVERDUE_MILLIS = 20_000;

    private static final int EARLY_FIELD_PROBES = 3;
    private static final long MEMO_MILLIS = Duration.ofHours(1).toMillis();

    SizeHistory sizes = new SizeHistory();
    private final GrowingField field = new GrowingField();
    private String shard = "";
    private long writtenMillis;
    private long wokenMillis;
    private long unchangedUntilMillis;
    private double unmeasuredBytes;
    private long fieldsMillis;
    private int fieldProbes;
    private long memoMillis;

    /** Up to when its sizes are estimates from a look back. */
    private long estimatedUntilMillis;

    /** It may have been written while no agent ran, so it counts as written now. */
    void restore(TrackedDocument saved, long now) {
        wokenMillis = now;
        writtenMillis = now;
        unmeasuredBytes = DocumentId.LIMIT_BYTES;
        if (sizes.isEmpty()) {
            shard = saved.shard();
            recall(saved.sizes());
            field.recall(saved.field());
        }
    }

    /** Puts estimates of its earlier sizes before what has been measured. They end at its present size, so they are moved to meet the first measurement. */
    void precede(TrackedDocument past, long now) {
        List<Point> measured = sizes.points();
        sizes = new SizeHistory();
        if (measured.isEmpty()) {
            restore(past, now);
            estimatedUntilMillis = now;
            return;
        }
        Point first = measured.get(0);
        List<Point> earlier = past.sizes().stream()
                .filter(point -> point.atMillis() < first.atMillis())
                .toList();
        double excess = earlier.isEmpty()
                ? 0
                : Math.max(0, earlier.get(earlier.size() - 1).value() - first.value());
        earlier.forEach(point -> sizes.add(point.atMillis(), point.value() - excess));
        recall(measured);
        estimatedUntilMillis = first.atMillis();
        field.recall(past.field());
        shard = shard.isEmpty() ? past.shard() : shard;
    }

    /** Whether no rise has been measured since its past was estimated. */
    boolean restsOnEstimates() {
        return sizes.lastRiseMillis() <= estimatedUntilMillis;
    }

    /** What may outlast a restart. Estimates would come back as measurements, so they are kept only once it has been seen to grow. */
    List<Point> pointsToSave() {
        return restsOnEstimates()
                ? sizes.points().stream()
                        .filter(point -> point.atMillis() >= estimatedUntilMillis)
                        .toList()
                : sizes.points();
    }

    void recall(List<Point> earlier) {
        earlier.forEach(point -> sizes.add(point.atMillis(), point.value()));
    }

    void written(Write write, String onShard, long now) {
        if (!wasWrittenSinceMeasured()) {
            wokenMillis = now;
            unchangedUntilMillis = write.atMillis();
        }
        writtenMillis = now;
        unmeasuredBytes +=
                write.op() == Write.Op.DELETE ? DocumentId.LIMIT_BYTES : (double) write.bytes() * write.weight();
        shard = onShard;
        if (!write.largestPath().isEmpty()) {
            field.updated(write.largestPath());
        }
    }

    /** The time for which it was not written goes on record, or one step after a long rest would look like a slope. */
    void measured(long atMillis, double size) {
        if (!sizes.isEmpty()
                && size != sizes.size()
                && unchangedUntilMillis > sizes.lastMillis() + MAX_STEADY_REST_MILLIS
                && unchangedUntilMillis <= atMillis) {
            sizes.add(unchangedUntilMillis - 1, sizes.size());
        }
        sizes.add(atMillis, size);
        unmeasuredBytes = 0;
    }

    void fieldsMeasured(Map<String, Double> fields, long now) {
        field.measured(fields);
        fieldsMillis = now;
        fieldProbes++;
    }

    private boolean wasWrittenSinceMeasured() {
        return sizes.isEmpty() || writtenMillis > sizes.lastMillis() - ANSWER_MILLIS;
    }

    /** Whether a write has waited too long for a measurement. The time for which it was idle, or not due, does not count. */
    boolean isOverdue(long now) {
        return wasWrittenSinceMeasured()
                && now - Math.max(Math.max(wokenMillis, sizes.lastMillis()), dueMillis() - MAX_STEADY_REST_MILLIS)
                        > OVERDUE_MILLIS;
    }

    /** Up to when its size is known: its last measurement or, if it has not been written since, as far as writes have been read. */
    long knownUntilMillis(long streamedMillis) {
        return wasWrittenSinceMeasured() ? sizes.lastMillis() : Math.max(sizes.lastMillis(), streamedMillis);
    }

    long dueMillis() {
        return sizes.isEmpty() ? 0 : sizes.lastMillis() + restMillis();
    }

    /** An idle document is hardly measured, and a busy one less often the longer its pace is known, until its writes could matter. */
    private long restMillis() {
        if (!wasWrittenSinceMeasured()) {
            return IDLE_REST_MILLIS;
        }
        long steady = Math.min(MAX_STEADY_REST_MILLIS, (sizes.lastMillis() - sizes.lastRiseMillis()) / 10);
        boolean couldMatter = unmeasuredBytes >= (DocumentId.LIMIT_BYTES - sizes.size()) / 200;
        long growing = couldMatter ? 0 : Math.min(MAX_GROWING_REST_MILLIS, sizes.runMillis() / 20);
        return Math.max(MIN_REST_MILLIS, Math.max(steady, growing));
    }

    /** When there are more than can be measured in time, the largest go first and none waits for good. */
    double claim(long now) {
        return sizes.isEmpty()
                ? Double.MAX_VALUE
                : (sizes.size() + 1) * (sizes.size() + 1) * (now - sizes.lastMillis());
    }

    /** Unless the writes name the field, fields are sized a few times as growth begins, and hourly after that. */
    boolean wantsFields(long now) {
        return sizes.rises() > 0
                && !field.isEvident()
                && sizes.lastRiseMillis() > fieldsMillis
                && now - fieldsMillis > (fieldProbes < EARLY_FIELD_PROBES ? 8000 : 3_600_000);
    }

    /** Says, about once in an hour of a long run, that its sizes should be put in a memo. */
    boolean takeMemoTurn() {
        boolean due = !restsOnEstimates()
                && sizes.runMillis() >= MEMO_MILLIS
                && sizes.lastRiseMillis() - memoMillis >= MEMO_MILLIS;
        memoMillis = due ? sizes.lastRiseMillis() : memoMillis;
        return due;
    }

    String shard() {
        return shard;
    }

    String field() {
        return field.path();
    }
}
