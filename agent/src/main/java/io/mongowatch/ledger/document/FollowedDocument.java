package io.mongowatch.ledger.document;

import io.mongowatch.model.Answer;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Point;
import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.model.write.Write;
import io.mongowatch.signal.Trend;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** A document whose size is being followed, and when to measure it next. */
public final class FollowedDocument {
    /** The memory that one takes: its measurements, and a few paths of the greatest length. */
    public static final int SIZE_BYTES = Trend.sizeBytes(SizeHistory.POINTS) + 1024;

    private static final long MIN_REST_MILLIS = 2500;
    private static final long MAX_STEADY_REST_MILLIS = 6000;
    private static final long MAX_GROWING_REST_MILLIS = 300_000;
    private static final long MAX_REST_PAST_HALF_MILLIS = 30_000;
    private static final long IDLE_REST_MILLIS = 600_000;

    /** A write heard of this shortly before an answer may have come after the server read the document. */
    private static final long ANSWER_MILLIS = 1000;

    /** A written document that waits this long for a measurement is unknown. That allows for its rest and its turn. */
    private static final long OVERDUE_MILLIS = 20_000;

    /** A size this young counts as current despite later writes, since a busy document always has some. */
    private static final long CURRENT_MILLIS = 5000;

    /** The same for a size that came since the last round. If rounds are far apart, none could be younger. */
    private static final long NEWLY_PROBED_CURRENT_MILLIS = 60_000;

    /** After a change of size by this share, another field may be the largest. */
    private static final double FIELD_DOUBT_SHARE = 0.1;

    /** A probe of its fields that has not answered by then is taken to have failed, so that it holds up no page. */
    private static final long FIELDS_WAIT_MILLIS = 8000;

    private static final int EARLY_FIELD_PROBES = 3;
    private static final long EARLY_FIELD_REST_MILLIS = 8000;
    private static final long FIELD_REST_MILLIS = Duration.ofHours(1).toMillis();
    private static final long MEMO_MILLIS = Duration.ofHours(1).toMillis();

    private final DocumentId id;
    private final GrowingField field = new GrowingField();
    private SizeHistory sizes = new SizeHistory();
    private Report growthReport = Report.NONE;
    private boolean large;
    private boolean pagedAsLarge;
    private String shard = "";
    private long writtenMillis;
    /** When the agent heard of the first write after its last measurement. */
    private long wokenMillis;
    /** When that write was made. */
    private long unchangedUntilMillis;

    private double unmeasuredBytes;
    /** When a probe last measured it; zero if none has, or writes have been skipped since. */
    private long probedMillis;

    private boolean probedSinceLastRound;

    /** Whether it is to be measured without its usual rest. */
    private boolean wanted;

    private long fieldsSoughtMillis;
    private long fieldsMillis;
    private double bytesWhenFieldsMeasured;
    private int fieldProbes;
    private long memoMillis;

    /** Up to when its sizes are estimates from a look back. */
    private long estimatedUntilMillis;

    /** How its growth is reported. A large document gives way to that, so that one fault is one alert. */
    public enum Report {
        NONE,
        /** A warning that is listed, but alerts nobody. */
        LISTED,
        WARNING,
        CRITICAL
    }

    FollowedDocument(DocumentId id) {
        this.id = id;
    }

    public DocumentId id() {
        return id;
    }

    public SizeHistory sizes() {
        return sizes;
    }

    public GrowingField field() {
        return field;
    }

    /** Empty until a write to it has been seen. */
    public String shard() {
        return shard;
    }

    public Report growthReport() {
        return growthReport;
    }

    public void reportGrowth(Report report) {
        growthReport = report;
    }

    public boolean hasPagedAsLarge() {
        return pagedAsLarge;
    }

    /** Notes how it was judged for its size. The largest field of a large document is kept up to date. */
    public void judgedForSize(boolean isLarge, boolean paged) {
        large = isLarge;
        pagedAsLarge = paged;
    }

    /** It may have been written while no agent ran, so it counts as written now. */
    void restore(TrackedDocument saved, long now) {
        wokenMillis = now;
        writtenMillis = now;
        unmeasuredBytes = DocumentId.LIMIT_BYTES;
        if (sizes.isEmpty()) {
            shard = saved.shard();
            sizes.addAll(saved.sizes());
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
        sizes.addAll(measured);
        estimatedUntilMillis = first.atMillis();
        field.recall(past.field());
        shard = shard.isEmpty() ? past.shard() : shard;
    }

    /** Whether no rise has been measured since its past was estimated. */
    public boolean restsOnEstimates() {
        return sizes.lastRiseMillis() <= estimatedUntilMillis;
    }

    /**
     * The sizes that may outlast a restart. Estimates would come back as measurements, so they are left out until it
     * has been measured to grow.
     */
    public List<Point> pointsToSave() {
        return restsOnEstimates()
                ? sizes.points().stream()
                        .filter(point -> point.atMillis() >= estimatedUntilMillis)
                        .toList()
                : sizes.points();
    }

    /** Whether this measurement is all that is known of its size. */
    boolean knowsOnly(Answer.DocumentSize answer) {
        return sizes.points().equals(List.of(new Point(answer.atMillis(), answer.sizeBytes())));
    }

    void replaceSizes(List<Point> points) {
        sizes = new SizeHistory();
        sizes.addAll(points);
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

    /** The sweep may read a secondary that is behind. If it differs from a known size, a probe settles the matter. */
    void measured(Answer.DocumentSize answer, long now) {
        if (answer.swept() && !sizes.isEmpty()) {
            wanted |= answer.sizeBytes() != sizes.size();
            return;
        }
        if (!answer.swept()) {
            wokenMillis = sizes.isEmpty() ? now : wokenMillis;
            probedMillis = answer.atMillis();
            probedSinceLastRound = true;
            wanted = false;
        }
        add(answer.atMillis(), answer.sizeBytes());
    }

    void endRound() {
        probedSinceLastRound = false;
    }

    /** Writes may have been skipped, so its last measurement can no longer confirm a finding. */
    void writesSkipped() {
        probedMillis = 0;
    }

    /**
     * Whether a probe has measured it since about {@code sinceMillis}, and that size is still current. If not, it is
     * measured at the end of the round.
     */
    public boolean confirm(long now, long sinceMillis) {
        long maxAgeMillis = probedSinceLastRound ? NEWLY_PROBED_CURRENT_MILLIS : CURRENT_MILLIS;
        boolean current = probedMillis > Math.max(0, sinceMillis - CURRENT_MILLIS)
                && (!wasWrittenSinceMeasured() || now - probedMillis <= maxAgeMillis);
        wanted |= !current;
        return current;
    }

    /**
     * Records a size. After a long rest, it first records that the old size held until the first write. One step would
     * otherwise look like slow growth over the whole rest.
     */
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
    public boolean awaitsFields(long now) {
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

    /** Whether a write has waited too long for a measurement, counted from when that became due. */
    public boolean isOverdue(long now) {
        return wasWrittenSinceMeasured()
                && now - Math.max(Math.max(wokenMillis, sizes.lastMillis()), dueMillis() - MAX_STEADY_REST_MILLIS)
                        > OVERDUE_MILLIS;
    }

    /** Up to when its size is known: the first write after its last measurement, or as far as writes have been read. */
    public long knownUntilMillis(long streamedMillis) {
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

    /**
     * The time between two measurements. An unwritten document rests for ten minutes. A written one rests longer the
     * longer it has kept its size or its pace, unless its writes since could fill half a percent of its room.
     */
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

    /** Orders those that are due. It grows with the size, and with the wait, so that a small one has its turn too. */
    double urgency(long now) {
        return sizes.isEmpty()
                ? Double.MAX_VALUE
                : (sizes.size() + 1) * (sizes.size() + 1) * (now - sizes.lastMillis()) * (wanted ? 100 : 1);
    }

    /** Its fields are measured when growth begins, and again while it grows in a field that its writes do not name. */
    boolean wantsGrowingField(long now) {
        long rest = fieldProbes < EARLY_FIELD_PROBES ? EARLY_FIELD_REST_MILLIS : FIELD_REST_MILLIS;
        boolean again = !field.isEvident() && sizes.lastRiseMillis() > fieldsMillis && now - fieldsMillis > rest;
        return sizes.rises() > 0 && (fieldProbes == 0 || again);
    }

    boolean wantsLargestField() {
        return large && Math.abs(sizes.size() - bytesWhenFieldsMeasured) > bytesWhenFieldsMeasured * FIELD_DOUBT_SHARE;
    }

    /** Says, about once in an hour of a long run, that its sizes should be put in a memo. */
    public boolean takeMemoTurn() {
        boolean due = !restsOnEstimates()
                && sizes.runMillis() >= MEMO_MILLIS
                && sizes.lastRiseMillis() - memoMillis >= MEMO_MILLIS;
        memoMillis = due ? sizes.lastRiseMillis() : memoMillis;
        return due;
    }
}
