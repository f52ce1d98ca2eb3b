package io.mongowatch.detect.write;

import static io.mongowatch.finding.EvidenceKeys.CAUSE;
import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_COUNT;
import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_RATE;
import static io.mongowatch.finding.EvidenceKeys.ESTIMATED;
import static io.mongowatch.finding.EvidenceKeys.FIELDS;
import static io.mongowatch.finding.EvidenceKeys.MEASURED_SHARE;
import static io.mongowatch.finding.EvidenceKeys.NOTE;
import static io.mongowatch.finding.EvidenceKeys.OPERATION;
import static io.mongowatch.finding.EvidenceKeys.RUNNING;
import static io.mongowatch.finding.EvidenceKeys.SECONDS_REMAINING;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.RATIO;
import static io.mongowatch.model.Unit.SECONDS;

import io.mongowatch.detect.Assessment;
import io.mongowatch.finding.AlertRule;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.OpenFinding;
import io.mongowatch.finding.Outcome;
import io.mongowatch.ledger.write.BulkWrites;
import io.mongowatch.ledger.write.LongRun;
import io.mongowatch.ledger.write.Place;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.Expiry;
import io.mongowatch.model.write.Removals;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;

/** A run that is large enough for {@link MassChange} to judge, with what is known of who made it. */
final class Change {
    static final int SIZE_BYTES = 100;

    private static final String EXPIRY_REMEDY = "Nothing, if these documents were meant to expire. If the collection's"
            + " TTL index or its expireAfterSeconds is new, check that it is right.";

    private static final long RESTING_MILLIS = 20_000;
    private static final double SEARCHED_EVERY_SECONDS = 8;

    /** A sampled count of deletes is this far from the server's own at most. */
    private static final double COUNT_MARGIN = 1.25;

    /** A run goes on with an earlier one if it has kept this share of that one's pace for this long. */
    private static final double RESUMED_PACE = 0.2;

    private static final double RESUMED_SECONDS = 10;

    final LongRun run;
    boolean reported;

    /** Whether another detector has reported it, as a storm or as a loss. */
    boolean leftToOther;

    private final long startMillis;
    private long searchedMillis;
    private double expired;
    private double deletedByClients;

    Change(LongRun run) {
        this.run = run;
        startMillis = run.startMillis();
    }

    /** The change that a finding from before a restart is about, if this run is the rest of it. */
    static Optional<Change> resumed(OpenFinding open, LongRun run) {
        Diagnosis said = open.diagnosis();
        double documents = said.get(DOCUMENT_COUNT).orElse(0.0);
        double perSecond = said.get(DOCUMENT_RATE).orElse(documents);
        double seconds = documents / perSecond;
        boolean wasRunning = said.get(RUNNING).orElse(false)
                && run.startMillis() - open.startedMillis() < 1000 * (seconds + BulkWrites.LONG_RUN_SECONDS);
        // A run with a usual pace follows one that was taken for ordinary. A larger one may hold the same writes.
        boolean isTheRest = run.usualPerSecond() == 0
                && run.documents() < documents
                && run.seconds() >= RESUMED_SECONDS
                && run.perSecond() >= RESUMED_PACE * perSecond;
        if (!wasRunning || !isTheRest) {
            return Optional.empty();
        }
        run.prepend(documents, seconds, said.get(MEASURED_SHARE).orElse(1.0));
        Change change = new Change(run);
        change.reported = true;
        change.expired = said.has(CAUSE) ? run.documents() : 0;
        return Optional.of(change);
    }

    /** A run that has begun anew at a surge is another change. */
    boolean isOf(LongRun other) {
        return run.equals(other) && startMillis == other.startMillis();
    }

    void logged(Removals removals, long now) {
        if (removals.probe().sinceMillis() == startMillis) {
            searchedMillis = now;
            expired = Math.max(expired, removals.documents(Removals.Means.EXPIRY, 0));
            deletedByClients = removals.documents(Removals.Means.DELETE, 0);
        }
    }

    /**
     * The log names the collection of a slow expiry. The monitor's counter covers a whole shard, so it counts only if
     * the collection has a TTL index or the two figures agree.
     */
    void seekExpiry(CollectionStats stats, Assessment assessment) {
        if (assessment.secondsSince(searchedMillis) >= SEARCHED_EVERY_SECONDS * (reported ? 8 : 1)
                && searchedMillis < run.lastMillis() + RESTING_MILLIS) {
            assessment.askForDetail(new Removals.Find(run.subject(), startMillis));
        }
        double counted = assessment.ledger(BulkWrites.SPEC).counts().expiredDuring(run, stats);
        boolean expires = assessment
                .read(Expiry.class, run.subject())
                .shows(expiry -> !expiry.indexes().isEmpty());
        if (counted >= run.documents() / COUNT_MARGIN && (expires || counted <= run.documents() * COUNT_MARGIN)) {
            expired = run.documents();
        }
    }

    boolean isExpiry() {
        return expired >= run.documents() / 2 && deletedByClients < run.documents() / 2;
    }

    Diagnosis describe(Diagnosis.Builder finding, long streamed, Assessment assessment) {
        Place place = run.place();
        double share = Math.min(1, run.documents() / Math.max(1, run.outOf()));
        boolean running = streamed - run.lastMillis() < RESTING_MILLIS;
        OptionalDouble left = running && share < 1 && !isExpiry()
                ? OptionalDouble.of(Math.rint((run.outOf() - run.documents()) / run.perSecond()))
                : OptionalDouble.empty();
        String rest =
                left.isEmpty() ? "" : "; at this pace the rest follow in about " + SECONDS.format(left.getAsDouble());
        String field = assessment.sayable(place.subject(), place.root());
        String count = (run.isEstimated() ? "About " : "") + COUNT.format(run.documents());
        if (isExpiry()) {
            finding.remedy(EXPIRY_REMEDY).with(CAUSE, "ttl").with(NOTE, "No application sent these deletes.");
        }
        return finding.in(place.subject())
                .alerts(AlertRule.WHEN_UNPRECEDENTED)
                .since(startMillis)
                .paused(!running)
                .endsAs(Outcome.FINISHED)
                .summary(count + " documents of " + place.subject() + ", " + RATIO.format(share)
                        + " of them, " + whatWasDone(field) + " in " + SECONDS.format(Math.rint(run.seconds()))
                        + rest + ".")
                .culprit(isExpiry() ? "TTL monitor" : field)
                .headline(DOCUMENT_COUNT, run.documents())
                .with(MEASURED_SHARE, share)
                .with(FIELDS, place.root().isEmpty() ? List.of() : List.of(place.root()))
                .with(OPERATION, place.delete() ? "delete" : "update")
                .with(DOCUMENT_RATE, run.perSecond())
                .with(SECONDS_REMAINING, left)
                .with(RUNNING, running)
                .with(ESTIMATED, run.isEstimated())
                .confirmedBy(Confirm.on(place.subject()).code(".estimatedDocumentCount()"));
    }

    private String whatWasDone(String field) {
        if (run.place().delete()) {
            return isExpiry() ? "had expired and were deleted by the TTL monitor" : "were deleted";
        }
        return field.isEmpty() ? "were replaced" : "had " + field + " rewritten";
    }
}
