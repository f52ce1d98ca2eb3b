package io.mongowatch.diagnose.query;

import io.mongowatch.ledger.query.CollectionQueries;
import io.mongowatch.ledger.query.Counts;
import io.mongowatch.ledger.query.IndexLog;
import io.mongowatch.ledger.query.QueryLedger;
import io.mongowatch.ledger.query.QueryRecord;
import io.mongowatch.model.operation.Cost;
import io.mongowatch.model.operation.QueryChange;
import io.mongowatch.model.operation.Shape;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Collectors;

/**
 * How a collection's work differs after some changes to its indexes.
 *
 * @param faster the greatest difference first, like the slower
 * @param reads the exact mean time of all its reads, if it had enough; likewise the writes
 * @param examined the documents that its primaries touch for each operation
 */
public record IndexEffect(
        List<Shift> faster,
        List<Shift> slower,
        Optional<Means> reads,
        Optional<Means> writes,
        Optional<Means> examined) {
    private static final double LEAST_SECONDS = 20;
    private static final double LEAST_OPERATIONS = 20;
    private static final double LEAST_DOCUMENTS = 20;
    private static final double NOTABLE_FACTOR = 1.3;

    /** One shape, with the seconds that it takes each second. */
    public record Shift(Shape shape, double busyBefore, double busyAfter) {}

    /** What one operation takes. */
    public record Means(double before, double after) {
        public boolean differ() {
            return Math.max(before, after) >= NOTABLE_FACTOR * Math.min(before, after);
        }

        private QueryChange change() {
            return !differ() ? QueryChange.SAME : after > before ? QueryChange.COSTLIER : QueryChange.CHEAPER;
        }
    }

    /** Empty if the collection was idle, or was not watched on both sides. */
    public static Optional<IndexEffect> of(
            List<IndexLog.Change> changes, CollectionQueries collection, QueryLedger ledger, long now) {
        long first = Math.max(now - QueryRecord.HORIZON_MILLIS, collection.sinceMillis());
        // Soon after a start, the time before may have to reach into that in which the change was made.
        long earliest =
                changes.stream().mapToLong(IndexLog.Change::fromMillis).min().orElseThrow();
        long needed = Math.min(
                first + Math.round(2000 * LEAST_SECONDS), changes.get(0).untilMillis());
        long until = Math.max(earliest, needed) / QueryRecord.SLOT_MILLIS * QueryRecord.SLOT_MILLIS;
        long from = changes.get(changes.size() - 1).untilMillis();
        double beforeSeconds = ledger.watched.in(first, until);
        double afterSeconds = ledger.watched.in(from, now);
        if (Math.min(beforeSeconds, afterSeconds) < LEAST_SECONDS) {
            return Optional.empty();
        }
        // A shape that is seen less may be quicker, or may only run less often. The exact counts say which.
        double operationsBefore = collection.operations(first, until) / beforeSeconds;
        double operationsAfter = collection.operations(from, now) / afterSeconds;
        double traffic = operationsAfter / operationsBefore;
        Optional<Means> examined = Optional.of(new Means(
                        collection.examinedPerSecond(first, until) / operationsBefore,
                        collection.examinedPerSecond(from, now) / operationsAfter))
                .filter(found -> Double.isFinite(found.before() + found.after())
                        && Math.max(found.before(), found.after()) >= LEAST_DOCUMENTS);
        Set<String> leading = changes.stream()
                .map(change -> change.index().key().get(0).path())
                .collect(Collectors.toSet());
        List<Shift> faster = new ArrayList<>();
        List<Shift> slower = new ArrayList<>();
        for (QueryRecord record : collection.records()) {
            Cost before = record.cost(first, until);
            Cost after = record.cost(from, now);
            Shift shift = new Shift(record.origin(), before.seconds() / beforeSeconds, after.seconds() / afterSeconds);
            QueryChange change = QueryChange.between(before, beforeSeconds, after, afterSeconds);
            boolean dominant = examined.isPresent()
                    && (examined.get().after() > examined.get().before()
                            ? after.seconds() > collection.seconds(from, now) / 2
                            : before.seconds() > collection.seconds(first, until) / 2);
            if (Collections.disjoint(leading, record.shape().paths())) {
                continue;
            } else if (dominant) {
                // For a shape with most of the collection's time the counters are exact, and other load does not move
                // them.
                change = examined.get().change();
            }
            boolean rarer = change == QueryChange.GONE || change == QueryChange.LESS_OFTEN;
            boolean oftener = change == QueryChange.NEW || change == QueryChange.MORE_OFTEN;
            if (change == QueryChange.CHEAPER || (rarer && traffic >= 0.7)) {
                faster.add(shift);
            } else if (change == QueryChange.COSTLIER || (oftener && traffic <= 1.3)) {
                slower.add(shift);
            }
        }
        Comparator<Shift> greatest =
                Comparator.comparingDouble(shift -> -Math.abs(shift.busyAfter() - shift.busyBefore()));
        faster.sort(greatest);
        slower.sort(greatest);
        BiFunction<Counts, Counts, Optional<Means>> means = (count, seconds) ->
                Math.min(count.in(first, until), count.in(from, now)) < LEAST_OPERATIONS || seconds.in(from, now) == 0
                        ? Optional.empty()
                        : Optional.of(new Means(
                                seconds.in(first, until) / count.in(first, until),
                                seconds.in(from, now) / count.in(from, now)));
        IndexEffect effect = new IndexEffect(
                faster,
                slower,
                means.apply(collection.reads, collection.readSeconds),
                means.apply(collection.writes, collection.writeSeconds),
                examined);
        return Optional.of(effect)
                .filter(found -> found.hasShapes() || found.reads.isPresent() || found.writes.isPresent());
    }

    public boolean hasShapes() {
        return !faster.isEmpty() || !slower.isEmpty();
    }
}
