package io.mongowatch.detect.document;

import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Answer;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Point;
import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.model.write.Write;
import io.mongowatch.signal.Trend;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A document whose size is being followed, and when to measure it next. */
final class FollowedDocument {
    static final Verdict OVERDUE = Verdict.partial("written, and not measured since");
    static final Verdict UNCONFIRMED = Verdict.warming("being measured again before it is reported");

    /** Its measurements, and a few paths of the length that the server allows through. */
    static final int SIZE_BYTES = Trend.sizeBytes(SizeHistory.POINTS) + 1024;

    private static final long MIN_REST_MILLIS = 2500;
    private static final long MAX_STEADY_REST_MILLIS = 6000;
    private static final long MAX_GROWING_REST_MILLIS = 300_000;
    private static final long MAX_REST_PAST_HALF_MILLIS = 30_000;
    private static final long IDLE_REST_MILLIS = 600_000;

    /** A write heard of this shortly before an answer may have come after the server read the document. */
    private static final long ANSWER_MILLIS = 1000;

    /** Time for the longest rest of a busy document, and for its turn among the others. */
    private static final long OVERDUE_MILLIS = 20_000;

    /** A busy document is always written since it was measured, so a size this young must do. */
    private static final long CURRENT_MILLIS = 5000;

    /** After a change of size by this share, another field may be the largest. */
    private static final double FIELD_DOUBT_SHARE = 0.1;

    /** A probe of its fields that has not answered by then is taken to have failed, so that it holds up no page. */
    private static final long FIELDS_WAIT_MILLIS = 8000;

    private static final int EARLY_FIELD_PROBES = 3;
    private static final long MEMO_MILLIS = Duration.ofHours(1).toMillis();

    SizeHistory sizes = new SizeHistory();
    final GrowingField field = new GrowingField();

    /** What {@link DocumentGrowth} reported of it in its last round. */
    @Nullable
    Growth reportedGrowth;

    /** Whether {@link LargeDocument} had a critical finding open for it in its last round. */
    boolean pagedAsLarge;

    private String shard = "";
    private long writtenMillis;
    private long wokenMillis;
    private long unchangedUntilMillis;
    private double unmeasuredBytes;
    /** When a probe last measured it; zero if none has, or writes have been skipped since. */
    private long probedMillis;

    private boolean wanted;
    private long fieldsSoughtMillis;
    private long fieldsMillis;
    private double bytesWhenFieldsMeasured;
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

    /** Puts estimates of its earlier sizes before what has been measured, lowered to meet the first measurement. */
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

    /** The sweep may read a secondary that is behind, so a size of its own only makes a known one doubtful. */
    void measured(Answer.DocumentSize answer, long now) {
        if (answer.swept() && !sizes.isEmpty()) {
            wanted |= answer.sizeBytes() != sizes.size();
            return;
        }
        if (!answer.swept()) {
            wokenMillis = sizes.isEmpty() ? now : wokenMillis;
            probedMillis = answer.atMillis();
            wanted = false;
        }
        add(answer.atMillis(), answer.sizeBytes());
    }

    /** Notes that writes to it may have been skipped. */
    void doubt() {
        probedMillis = 0;
    }

    /** Whether a probe has measured it since about a time, and that size still holds. If not, it is measured soon. */
    boolean confirm(long now, long sinceMillis) {
        boolean current = probedMillis > Math.max(0, sinceMillis - CURRENT_MILLIS)
                && (!wasWrittenSinceMeasured() || now - probedMillis <= CURRENT_MILLIS);
        wanted |= !current;
        return current;
    }

    /** The time for which it was not written goes on record, or one step after a long rest would look like a slope. */
    private void add(long atMillis, double size) {
        if (!sizes.isEmpty()
                && size != sizes.size()
                && unchangedUntilMillis > sizes.lastMillis() + MAX_STEADY_REST_MILLIS
                && unchangedUntilMillis <= atMillis) {
            sizes.add(unchangedUntilMillis - 1, sizes.size());
        }
        sizes.add(atMillis, size);
        unmeasuredBytes = 0;
    }

    void fieldsSought(long now) {
        fieldsSoughtMillis = fieldsSoughtMillis == 0 ? now : fieldsSoughtMillis;
    }

    /** Whether a probe may yet show that it is a map, whose top-level names must not be said. */
    boolean awaitsFields(long now) {
        return fieldProbes == 0 && (fieldsSoughtMillis == 0 || now - fieldsSoughtMillis < FIELDS_WAIT_MILLIS);
    }

    void fieldsMeasured(Map<String, Double> fields, long now) {
        field.measured(fields);
        fieldsMillis = now;
        bytesWhenFieldsMeasured = sizes.size();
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

    /** Up to when its size is known: the first write after its last measurement, or as far as writes have been read. */
    long knownUntilMillis(long streamedMillis) {
        return Math.max(sizes.lastMillis(), wasWrittenSinceMeasured() ? unchangedUntilMillis : streamedMillis);
    }

    boolean isKnownToBeUnder(double sizeBytes) {
        return !sizes.isEmpty() && sizes.size() < sizeBytes;
    }

    /** Whether it has never grown, and has not been written for a while. */
    boolean isIdle(long now) {
        return !sizes.isEmpty() && sizes.rises() == 0 && now - Math.max(wokenMillis, writtenMillis) > IDLE_REST_MILLIS;
    }

    boolean isDue(long now) {
        return wanted || dueMillis() <= now;
    }

    private long dueMillis() {
        return sizes.isEmpty() ? 0 : sizes.lastMillis() + restMillis();
    }

    /** An idle document is hardly measured, and a busy one less often the longer its pace is known, until its writes could matter. */
    private long restMillis() {
        if (!wasWrittenSinceMeasured()) {
            return IDLE_REST_MILLIS;
        }
        long steady = Math.min(MAX_STEADY_REST_MILLIS, (sizes.lastMillis() - sizes.lastRiseMillis()) / 10);
        boolean couldMatter = unmeasuredBytes >= (DocumentId.LIMIT_BYTES - sizes.size()) / 200;
        long longest = sizes.isPastHalf() ? MAX_REST_PAST_HALF_MILLIS : MAX_GROWING_REST_MILLIS;
        long growing = couldMatter ? 0 : Math.min(longest, sizes.runMillis() / 20);
        return Math.max(MIN_REST_MILLIS, Math.max(steady, growing));
    }

    /** When there are more than can be measured in time, the largest go first and none waits for good. */
    double claim(long now) {
        return sizes.isEmpty()
                ? Double.MAX_VALUE
                : (sizes.size() + 1) * (sizes.size() + 1) * (now - sizes.lastMillis()) * (wanted ? 100 : 1);
    }

    /** Fields are sized once as growth begins. Unless the writes name the field, twice more, and hourly after that. */
    boolean wantsGrowingField(long now) {
        return sizes.rises() > 0
                && (fieldProbes == 0
                        || (!field.isEvident()
                                && sizes.lastRiseMillis() > fieldsMillis
                                && now - fieldsMillis > (fieldProbes < EARLY_FIELD_PROBES ? 8000 : 3_600_000)));
    }

    boolean wantsLargestField() {
        return Math.abs(sizes.size() - bytesWhenFieldsMeasured) > bytesWhenFieldsMeasured * FIELD_DOUBT_SHARE;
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
}
