package io.mongowatch.detect.write;

import io.mongowatch.detect.Assessment;
import io.mongowatch.ledger.write.Run;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.CollectionStats;
import java.time.Duration;

/** Lets {@link DataLoss} have the first say on deletes that may empty a collection, so that one event alerts once. */
final class Emptying {
    /** The hold of a new finding while {@link #isAwaited} is true, which it never is for this long. */
    static final Duration UNTIL_JUDGED = Duration.ofHours(1);

    /** Deletes that take longer than this are worth an alert of their own, since they can still be stopped. */
    private static final double SOON_SECONDS = 60;

    private static final double RUNNING_SECONDS = 5;

    /** A loss shows in the next count, and then waits for the log. */
    private static final double JUDGED_SECONDS = 15;

    private Emptying() {}

    static boolean isReported(Namespace namespace, Assessment assessment) {
        return assessment.findings().isReportedAs("data_loss", namespace);
    }

    /** Whether these deletes have taken much of a collection, or soon will, and have not been judged as a loss yet. */
    static boolean isAwaited(Run deletes, double graceSeconds, Assessment assessment) {
        Namespace namespace = deletes.subject();
        double rested = assessment.secondsSince(deletes.lastMillis()) - graceSeconds;
        double reach = 2 * deletes.documents() + (rested < RUNNING_SECONDS ? deletes.perSecond() * SOON_SECONDS : 0);
        return deletes.seconds() <= 2 * SOON_SECONDS
                && rested < JUDGED_SECONDS
                && !isReported(namespace, assessment)
                && assessment.read(CollectionStats.class, namespace).shows(stats -> stats.documents() <= reach);
    }
}
