package io.mongowatch.detect.write;

import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_KEY;
import static io.mongowatch.finding.EvidenceKeys.ESTIMATED;
import static io.mongowatch.finding.EvidenceKeys.FIELD;
import static io.mongowatch.finding.EvidenceKeys.OPLOG_RATE;
import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.BYTES_PER_SECOND;

import io.mongowatch.detect.Assessment;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.ledger.write.Place;
import io.mongowatch.model.Answer;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Probe;
import io.mongowatch.model.write.Write;
import io.mongowatch.signal.RateWindow;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The last minute's writes that carried one field of a collection whole, or else its whole documents. */
final class Rewrites {
    static final int WINDOW_SECONDS = 60;

    private static final EvidenceKey<Double> BYTES_PER_WRITE = EvidenceKey.amount("bytes_per_write", BYTES);
    private static final EvidenceKey<String> POSSIBLE_CAUSES = EvidenceKey.text("possible_causes");

    /** How the probe begins the paths of a document that is itself a map. */
    private static final String IN_A_MAP = "$$ROOT.";

    private static final String BLOB_REMEDY = "A string or binary value is always sent whole. If the oplog suffers,"
            + " save it less often, compress it, or keep it outside the database.";
    private static final String FIELD_CAUSES = "an ORM save; $set of the whole value; $pull or $pop; $push with $slice,"
            + " $sort or $position; $addToSet before 8.0";

    /** Whether the value is one string or binary; empty until the probe has answered. */
    Optional<Boolean> blob = Optional.empty();

    long probedMillis;

    private final Place place;
    private final RateWindow count = new RateWindow();
    private final RateWindow large = new RateWindow();
    private final RateWindow bytes = new RateWindow();
    private final long firstMillis;
    private Write last;
    private long firstLargeMillis;
    private long sampledMillis;

    /** The document that is asked about, which stays the same until there is an answer. */
    private @Nullable DocumentId probed;

    /** For whole documents it is empty, until the probe has named their largest field. */
    private String field = "";

    /** Whether the document is itself a map, so that even a top-level name is user data. */
    private boolean keyed;

    /** The sums of the last minute. */
    record Cost(double writes, double largeWrites, double bytes, double bytesPerSecond, boolean estimated) {}

    Rewrites(Place place, Write first) {
        this.place = place;
        firstMillis = first.atMillis();
        last = first;
    }

    int sizeBytes() {
        return 3 * RateWindow.BYTES
                + 1024
                + document().sizeBytes()
                + last.paths().stream().mapToInt(path -> 48 + path.length()).sum();
    }

    void add(Write write, boolean isLarge) {
        count.add(write.atMillis(), write.weight());
        bytes.add(write.atMillis(), (double) write.oplogBytes());
        if (isLarge) {
            firstLargeMillis = large.isIdle(write.atMillis()) ? write.atMillis() : firstLargeMillis;
            large.add(write.atMillis(), write.weight());
        }
        sampledMillis = write.weight() > 1 ? write.atMillis() : sampledMillis;
        field = write.op() == Write.Op.UPDATE ? write.largestPath() : field;
        last = write;
    }

    boolean isIdle(long streamedMillis) {
        return count.isIdle(streamedMillis);
    }

    /** For how long they have been coming. */
    double seconds() {
        return Math.max(0, last.atMillis() - firstMillis) / 1000.0;
    }

    /** The same for the large ones. */
    double largeSeconds() {
        return Math.max(0, last.atMillis() - firstLargeMillis) / 1000.0;
    }

    Cost cost(long streamedMillis) {
        long until = Math.max(streamedMillis, last.atMillis()) + 1000;
        double sum = bytes.sum(until, WINDOW_SECONDS);
        double rate = sum / Math.max(5, Math.min(WINDOW_SECONDS, (until - firstMillis) / 1000.0));
        boolean estimated = until - sampledMillis < WINDOW_SECONDS * 1000L;
        return new Cost(count.sum(until, WINDOW_SECONDS), large.sum(until, WINDOW_SECONDS), sum, rate, estimated);
    }

    /** The question that would tell the kind of value, while that is not known. */
    Optional<Probe> probe(long now) {
        if (blob.isPresent() || !last.hasKey()) {
            return Optional.empty();
        }
        if (probed == null) {
            probed = document();
            probedMillis = now;
        }
        return Optional.of(new Probe.SizeFields(probed));
    }

    void measured(Answer.FieldSizes answer) {
        if (blob.isEmpty() && answer.document().equals(probed)) {
            field = place.root().isEmpty() ? answer.largestField() : field;
            keyed = answer.largestField().startsWith(IN_A_MAP);
            blob = Optional.of(answer.blobs().stream().anyMatch(inner -> FieldPaths.holds(path(), inner)));
        }
    }

    private String path() {
        return keyed && !field.startsWith(IN_A_MAP) ? IN_A_MAP + field : field;
    }

    private DocumentId document() {
        return new DocumentId(last.namespace(), last.key());
    }

    Diagnosis describe(Diagnosis.Builder finding, Cost cost, boolean isBlob, Assessment assessment) {
        boolean wholeDocuments = place.root().isEmpty();
        String said = assessment.sayable(place.subject(), path());
        String causes = wholeDocuments ? "an ORM save, or replaceOne" : FIELD_CAUSES;
        double bytesPerWrite = cost.bytes() / cost.writes();
        if (isBlob) {
            finding.remedy(BLOB_REMEDY);
        }
        return finding.in(place.subject())
                .summary("Writes to " + place.subject() + " send "
                        + (wholeDocuments ? "whole documents" : "the whole of " + said) + " each time: "
                        + BYTES.format(bytesPerWrite) + " of oplog per write, "
                        + BYTES_PER_SECOND.format(cost.bytesPerSecond()) + " in all.")
                .culprit(said)
                .with(FIELD, path())
                .with(DOCUMENT_KEY, last.hasKey() ? last.key() : null)
                .headline(BYTES_PER_WRITE, bytesPerWrite)
                .with(OPLOG_RATE, cost.bytesPerSecond())
                .with(ESTIMATED, cost.estimated())
                .with(POSSIBLE_CAUSES, isBlob ? "a cached or serialised value" : causes)
                .confirmedBy(Confirm.sizeOf(document()));
    }
}
