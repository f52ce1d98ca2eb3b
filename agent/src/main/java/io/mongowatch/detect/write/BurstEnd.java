package io.mongowatch.detect.write;

import io.mongowatch.ledger.write.Burst;
import io.mongowatch.model.Answer;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.write.FailedWrite;
import io.mongowatch.model.write.FinishedWrite;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * How a burst ended, by the logs. A line that is cut or masked does not say what it wrote, so then its times decide.
 */
sealed interface BurstEnd {
    /** What is not known of the server's clock, and of the moment of a list of operations. */
    long SLACK_MILLIS = 1500;

    record Finished() implements BurstEnd {}

    record Stopped(List<FailedWrite> writes) implements BurstEnd {
        long atMillis() {
            return writes.stream().mapToLong(FailedWrite::atMillis).max().orElseThrow();
        }
    }

    record Unknown(String reason) implements BurstEnd {}

    /** Reads the search for one burst, leaving out the failures that are taken to have stopped others. */
    static BurstEnd of(Burst burst, Answer.LogSearch search, Collection<FailedWrite> taken) {
        List<FailedWrite> fitting = search.failures().stream()
                .filter(write -> write.beganMillis() <= burst.lastMillis() + SLACK_MILLIS
                        && burst.place()
                                .isReachedBy(
                                        write.delete(),
                                        write.fields().stream()
                                                .map(FieldPaths::root)
                                                .toList()))
                .toList();
        List<FailedWrite> suspects = fitting.stream()
                .filter(write -> write.remaining().orElse(1) > 0 && !taken.contains(write))
                .toList();
        List<FailedWrite> named = suspects.stream()
                .filter(write -> write.multi() == FailedWrite.Multi.STATED
                        && (write.delete() || !write.fields().isEmpty()))
                .toList();
        if (!named.isEmpty()) {
            return new Stopped(named);
        }
        List<Double> finished = search.finished().stream()
                .filter(write -> write.delete() == burst.place().delete())
                .map(FinishedWrite::documents)
                .toList();
        if (isAccountedFor(burst, finished)) {
            return new Finished();
        }
        Optional<FailedWrite> likeliest = suspects.stream()
                .filter(write -> write.multi() == FailedWrite.Multi.STATED
                        || wasCaughtRunning(write, burst)
                        || (write.multi() == FailedWrite.Multi.CUT_OFF && spans(write, burst)))
                .min(Comparator.<FailedWrite, Boolean>comparing(write -> !wasCaughtRunning(write, burst))
                        .thenComparingLong(write -> Math.abs(write.atMillis() - burst.lastMillis())));
        if (likeliest.isPresent()) {
            return new Stopped(List.of(likeliest.get()));
        }
        if (!suspects.isEmpty()) {
            return new Unknown("a write failed during a burst of writes, and the log hides whether it was behind them");
        }
        if (!search.complete()) {
            return new Unknown("the log no longer reached back to a burst of writes");
        }
        return burst.caught().isPresent() && fitting.isEmpty() && finished.isEmpty()
                ? new Unknown("the log does not say how a multi-document write ended")
                : new Finished();
    }

    /** Whether writes that reached their end changed as many documents, one alone or all together. */
    private static boolean isAccountedFor(Burst burst, List<Double> finished) {
        double margin = (burst.isEstimated() ? 0.25 : 0.05) * burst.documents();
        double sum = finished.stream().mapToDouble(Double::doubleValue).sum();
        return !finished.isEmpty()
                && (Math.abs(sum - burst.documents()) <= margin
                        || finished.stream().anyMatch(count -> Math.abs(count - burst.documents()) <= margin));
    }

    private static boolean wasCaughtRunning(FailedWrite write, Burst burst) {
        return burst.caught()
                .filter(caught -> caught.operation().appName().equals(write.appName())
                        && Math.abs(write.beganMillis() - caught.beganMillis()) <= SLACK_MILLIS)
                .isPresent();
    }

    /**
     * A burst starts up to two seconds before its first write, and can go on in other shards after a failure in one.
     */
    private static boolean spans(FailedWrite write, Burst burst) {
        return write.beganMillis() <= burst.startMillis() + 2000 + SLACK_MILLIS
                && (burst.spansShards() || write.atMillis() >= burst.lastMillis() - SLACK_MILLIS);
    }
}
