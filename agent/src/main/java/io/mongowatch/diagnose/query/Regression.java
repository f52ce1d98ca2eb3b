package io.mongowatch.diagnose.query;

import io.mongowatch.ledger.query.CollectionQueries;
import io.mongowatch.ledger.query.Counts;
import io.mongowatch.ledger.query.IndexLog;
import io.mongowatch.ledger.query.QueryLedger;
import io.mongowatch.ledger.query.QueryRecord;
import io.mongowatch.model.collection.Index;
import io.mongowatch.model.operation.Cost;
import io.mongowatch.model.operation.Plan;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A shape that has taken another plan, and costs more with it.
 *
 * @param busyRatio the seconds that it now takes each second
 * @param factor how many times as long a run takes
 * @param examinedFactor how many times as many documents it examines; zero unless it has most of its collection's time
 */
public record Regression(
        Plan before,
        Plan plan,
        long onsetMillis,
        double latencySeconds,
        double factor,
        double examinedFactor,
        double busyRatio) {
    private static final long RECENT_MILLIS = 60_000;
    private static final double LEAST_SECONDS = 20;
    private static final double LEAST_SIGHTINGS = 4;
    private static final double TELLING_SIGHTINGS = 8;
    private static final double TELLING_EXAMINED_FACTOR = 10;
    private static final long JUST_BEFORE_MILLIS = 30_000;

    /** A worse plan examines more: at least this many keys and documents in each second that it takes. */
    private static final double LEAST_EXAMINED = 10_000;

    /** An index that changed this long before a plan did may be the reason. A rare query meets the change late. */
    private static final long CAUSE_MILLIS = 300_000;

    public static Optional<Regression> of(
            QueryRecord record, CollectionQueries collection, QueryLedger ledger, long now) {
        return record.leadingPlan(now - RECENT_MILLIS, Long.MAX_VALUE)
                .flatMap(plan -> new Case(record, collection, ledger, plan, now).regression());
    }

    /**
     * Sampled times are rough, so where the exact count of documents has risen that much, half of it in time will do.
     */
    public boolean reaches(double times) {
        return factor >= times || (examinedFactor >= times && factor >= times / 2);
    }

    /** What was done to the index of either plan at about the onset. */
    public Optional<IndexLog.Change> indexChange(CollectionQueries collection) {
        return changesAround(collection, onsetMillis)
                .filter(change -> (change.act().removes() ? before : plan)
                        .text()
                        .contains(Index.pattern(change.index().key())))
                .reduce((earlier, later) -> later);
    }

    private static Stream<IndexLog.Change> changesAround(CollectionQueries collection, long onsetMillis) {
        return collection.indexes.changes().stream()
                .filter(change -> change.untilMillis() >= onsetMillis - CAUSE_MILLIS
                        && change.fromMillis() <= onsetMillis + 2 * QueryRecord.SLOT_MILLIS);
    }

    /** The time since one plan took over, beside the time before. */
    private static final class Case {
        private final QueryRecord record;
        private final CollectionQueries collection;
        private final QueryLedger ledger;
        private final Plan plan;
        private final long now;
        private final long first;
        private final long onset;
        private final double beforeSeconds;
        private final double afterSeconds;
        private final Cost after;

        Case(QueryRecord record, CollectionQueries collection, QueryLedger ledger, Plan plan, long now) {
            this.record = record;
            this.collection = collection;
            this.ledger = ledger;
            this.plan = plan;
            this.now = now;
            first = Math.max(now - QueryRecord.HORIZON_MILLIS, collection.sinceMillis());
            onset = onset();
            beforeSeconds = ledger.watched.in(first, onset);
            afterSeconds = ledger.watched.in(onset, now);
            after = record.byPlan(onset, now).getOrDefault(plan, Cost.NONE);
        }

        /** The slot that best parts the plan's time into a low rate and a high one. */
        private long onset() {
            List<QueryRecord.Slot> own = record.slots().stream()
                    .filter(slot -> slot.plan().equals(plan))
                    .toList();
            double all = own.stream().mapToDouble(slot -> slot.cost().seconds()).sum();
            double earlier = 0;
            double best = Double.NEGATIVE_INFINITY;
            long found = own.get(0).atMillis();
            for (QueryRecord.Slot slot : own) {
                double before = Math.max(1, slot.atMillis() - first);
                double since = Math.max(QueryRecord.SLOT_MILLIS, now - slot.atMillis());
                double fit = likelihood(earlier, before) + likelihood(all - earlier, since);
                if (fit > best && (all - earlier) / since > 3 * earlier / before) {
                    best = fit;
                    found = slot.atMillis();
                }
                earlier += slot.cost().seconds();
            }
            return found;
        }

        private static double likelihood(double seconds, double millis) {
            return seconds > 0 ? seconds * Math.log(seconds / millis) : 0;
        }

        Optional<Regression> regression() {
            boolean lasts =
                    record.byPlan(onset + Math.round(1000 * LEAST_SECONDS), now).containsKey(plan);
            boolean seenEnough = after.sightings() >= LEAST_SIGHTINGS - (after.basis() == Cost.Basis.LOGGED ? 1 : 0);
            if (!lasts || !seenEnough || beforeSeconds < LEAST_SECONDS || afterSeconds <= 0) {
                return Optional.empty();
            }
            Map<Plan, Cost> before = new HashMap<>(record.earlier());
            record.byPlan(Long.MIN_VALUE, onset).forEach((known, cost) -> before.merge(known, cost, Cost::plus));
            double usual =
                    before.getOrDefault(plan, Cost.NONE).seconds() / (record.earlierSeconds(now) + beforeSeconds);
            if (3 * usual > busyRatio() || !examinesMore()) {
                return Optional.empty();
            }
            // A slow plan of long ago has the most sightings, so the latest evidence goes first.
            return record.slots().stream()
                    .filter(slot -> slot.atMillis() < onset)
                    .map(QueryRecord.Slot::plan)
                    .filter(this::isAnother)
                    .reduce((earlier, later) -> later)
                    .or(this::lostPlan)
                    .or(this::cachedPlan)
                    .or(() -> Optional.of(record.lastEarlier()).filter(this::isAnother))
                    .or(this::rivalPlan)
                    .map(earlier -> new Regression(
                            earlier,
                            plan,
                            onset,
                            after.latencySeconds().orElse(0),
                            Math.max(factor(before.getOrDefault(earlier, Cost.NONE)), exactFactor()),
                            examinedFactor(),
                            busyRatio()));
        }

        private boolean isAnother(Plan other) {
            return other.isKnown() && !other.equals(plan);
        }

        private double busyRatio() {
            return after.seconds() / afterSeconds;
        }

        /** Whether it now takes most of its collection's time. */
        private boolean dominates() {
            return after.seconds() > collection.seconds(onset, now) / 2;
        }

        private double examinedFactor() {
            double earlier =
                    collection.examinedPerSecond(first, onset) * beforeSeconds / collection.operations(first, onset);
            double ratio = collection.examinedPerSecond(onset, now)
                    * afterSeconds
                    / collection.operations(onset, now)
                    / Math.max(1, earlier);
            return Double.isFinite(ratio) && dominates() ? ratio : 0;
        }

        /**
         * A quick query is caught mostly while something else holds it up, so an earlier overload makes the good plan
         * look slow. Where far more is examined, the collection's exact times just before the onset count too.
         */
        private double exactFactor() {
            long from = Math.max(first, onset - JUST_BEFORE_MILLIS);
            double factor = collection.latencySeconds(onset, now) / collection.latencySeconds(from, onset);
            return Double.isFinite(factor) && examinedFactor() >= TELLING_EXAMINED_FACTOR ? factor : 0;
        }

        private double rise(Counts counts) {
            return counts.in(onset, now) / afterSeconds - counts.in(first, onset) / beforeSeconds;
        }

        private double riseOfDocuments(CollectionQueries of) {
            double rise = of.examinedPerSecond(onset, now) - of.examinedPerSecond(first, onset);
            return Double.isNaN(rise) ? 0 : rise;
        }

        /**
         * A plan that only takes longer is a victim of something else. A collection's counters lack keys and
         * secondaries. The members' have both, and count as far as other collections, with a key for each document, do
         * not explain them.
         */
        private boolean examinesMore() {
            double elsewhere = ledger.all().stream()
                    .filter(other -> !other.equals(collection))
                    .mapToDouble(other -> 2 * Math.max(0, riseOfDocuments(other)))
                    .sum();
            double allSeconds = ledger.all().stream()
                    .mapToDouble(each -> each.seconds(onset, now))
                    .sum();
            return isTelling(
                            riseOfDocuments(collection),
                            collection.examinedPerSecond(onset, now),
                            collection.seconds(onset, now))
                    || isTelling(
                            rise(ledger.examined) - elsewhere,
                            ledger.examined.in(onset, now) / afterSeconds,
                            allSeconds);
        }

        /** The more of some work's time the shape takes, the more of what that work examines must be new. */
        private boolean isTelling(double rise, double perSecond, double seconds) {
            double share = Math.min(1, after.seconds() / seconds);
            return rise >= Math.max(LEAST_EXAMINED * busyRatio(), 0.4 * share * share * perSecond);
        }

        private Optional<Plan> cachedPlan() {
            return collection.cached(record.shape()).stream()
                    .flatMap(cached -> Stream.of(cached.latest(), cached.earlier()))
                    .filter(this::isAnother)
                    .findFirst();
        }

        /**
         * A query with one index to choose has no cache entry. If it was never caught, only the indexes tell its plan.
         */
        private Optional<Plan> lostPlan() {
            return fittest(changesAround(collection, onset)
                    .filter(change -> change.act().removes())
                    .map(IndexLog.Change::index));
        }

        private Optional<Plan> rivalPlan() {
            List<IndexLog.Change> changes = changesAround(collection, onset).toList();
            boolean isNew = changes.stream()
                    .anyMatch(change ->
                            !change.act().removes() && change.index().key().equals(plan.key()));
            // A new index often comes with a new query, which shows in the number of operations.
            boolean stolen = isNew
                    && rise(collection.reads) + rise(collection.writes)
                            < after.executions().orElse(0) / afterSeconds / 2;
            Stream<Index> rivals = collection.indexes.known().stream()
                    .flatMap(use -> use.indexes().stream())
                    .filter(index -> stolen && index.isWhole());
            return fittest(rivals);
        }

        private Optional<Plan> fittest(Stream<Index> indexes) {
            if (!record.shape().terms().hint().isEmpty()) {
                return Optional.empty();
            }
            return indexes.filter(index -> !index.key().equals(plan.key())
                            && record.shape()
                                    .paths()
                                    .contains(index.key().get(0).path()))
                    .max(Comparator.comparingLong(index -> index.paths().stream()
                            .takeWhile(record.shape().paths()::contains)
                            .count()))
                    .map(index -> Plan.along(index.key()));
        }

        /**
         * Few runs of a quick query are caught, and those are its slowest. So its time each second counts too, as far
         * as the collection's operations have not become more.
         */
        private double factor(Cost before) {
            double direct =
                    after.latencySeconds().orElse(0) / before.latencySeconds().orElse(Double.POSITIVE_INFINITY);
            boolean telling = before.sightings() >= TELLING_SIGHTINGS;
            if (telling && direct < 1.2) {
                return direct;
            }
            double oneCatch =
                    after.sampled().seconds() / Math.max(1, after.sampled().catches());
            Cost earlier = record.cost(first, onset);
            // Both times are moved toward each other by what chance makes of so many catches.
            double atMost = earlier.seconds()
                    + oneCatch * (1 + Math.sqrt(earlier.sampled().catches()));
            double atLeast = Math.min(
                    after.seconds() - oneCatch * Math.sqrt(after.sampled().catches()), collection.seconds(onset, now));
            double all = collection.seconds(first, onset);
            double operations = collection.operations(first, onset) / beforeSeconds;
            double traffic = Math.min(1, operations * afterSeconds / Math.max(1, collection.operations(onset, now)));
            double usual = (all > 0 ? Math.min(atMost, all) : atMost) / beforeSeconds;
            if (dominates()) {
                // It has most of its collection's time, and cannot have risen by more than that has.
                usual = Math.max(
                        usual,
                        atLeast / afterSeconds - collection.seconds(onset, now) / afterSeconds + all / beforeSeconds);
            }
            double byLoad = atLeast / afterSeconds / usual * traffic;
            return Math.max(
                    before.sightings() >= LEAST_SIGHTINGS - 1 ? direct : 0,
                    telling ? Math.min(byLoad, 1.5 * direct) : byLoad);
        }
    }
}
