package io.mongowatch.ledger.query;

import io.mongowatch.ledger.Ledger;
import io.mongowatch.ledger.LedgerHost;
import io.mongowatch.ledger.LedgerSpec;
import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Topology;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.collection.IndexNames;
import io.mongowatch.model.load.MemberWork;
import io.mongowatch.model.load.Vital;
import io.mongowatch.model.operation.CachedPlans;
import io.mongowatch.model.operation.IndexCheck;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.QueryWork;
import io.mongowatch.model.operation.Selectivity;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.signal.SubjectMap;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Keeps the costliest shapes of each busy collection with their plans, and asks for what index advice rests on. */
public final class QueryLedger implements Ledger {
    public static final LedgerSpec<QueryLedger> SPEC = new LedgerSpec<>(QueryLedger.class, QueryLedger::new);

    /** No index is worth its upkeep on a smaller collection. */
    public static final double LEAST_DOCUMENTS = 1000;

    /** The seconds that shapes must take each second for their collection to be sampled. */
    public static final double LEAST_BUSY_RATIO = 0.001;

    private static final double LEAST_PER_SECOND = 1;
    private static final int MAX_SHAPES_IN_A_COLLECTION = 150;

    private static final long INDEXES_MILLIS = 20_000;
    private static final long CHANGING_INDEXES_MILLIS = 4000;
    private static final long BETWEEN_READS_MILLIS = 2000;
    private static final long SAMPLE_MILLIS = 15_000;
    private static final int MAX_SHAPES_IN_A_SAMPLE = 60;

    /** The seconds for which samples were taken. */
    public final Counts watched = new Counts();

    /** The keys and documents that all members have examined, and their seconds spent choosing plans. */
    public final Counts examined = new Counts();

    public final Counts planning = new Counts();
    public final ServerEvents events = new ServerEvents();

    private final LedgerHost host;
    private final SubjectMap<Namespace, CollectionQueries> collections;
    private boolean hasRoomForBare = true;
    private boolean samplesFirst;
    private long askedMillis;
    private long countedUntilMillis;

    private QueryLedger(LedgerHost host) {
        this.host = host;
        collections = host.memory().map(CollectionQueries::sizeBytes);
    }

    @Override
    public void observe(Observation observation) {
        if (observation instanceof QueryWork work) {
            take(work);
        } else if (observation instanceof MemberWork work) {
            take(work);
        } else if (observation instanceof CollectionWork work) {
            double seconds = (work.stats().atMillis() - work.fromMillis().orElse(0)) / 1000.0;
            follow(work.namespace(), work.sum(done -> done.reads() + done.writes()) / seconds)
                    .ifPresent(known -> known.take(work));
        } else if (observation instanceof CachedPlans plans) {
            of(plans.namespace()).ifPresent(known -> known.take(plans));
        } else if (observation instanceof IndexNames names) {
            of(names.namespace()).ifPresent(known -> known.indexes.listed(names));
        } else if (observation instanceof IndexCheck.Found found) {
            found.existing().ifPresent(use -> of(use.subject()).ifPresent(known -> known.take(use)));
        } else if (observation instanceof Selectivity found) {
            of(found.find().subject()).ifPresent(known -> known.take(found));
        } else if (observation instanceof Topology topology) {
            events.take(topology, host.now());
        }
    }

    private void take(QueryWork work) {
        watched.add(work.atMillis(), work.seconds(), work.seconds());
        long middle = work.atMillis() - Math.round(500 * Math.min(work.seconds(), QueryRecord.SLOT_MILLIS / 1000.0));
        for (QueryWork.Row row : work.rows()) {
            Shape origin = row.shape();
            Stream.concat(Stream.of(origin), origin.terms().joins().stream().map(origin::across))
                    .filter(shape ->
                            shape.verb() != Shape.Verb.INSERT && host.tuning().watches(shape.namespace()))
                    .forEach(shape -> {
                        CollectionQueries known = use(shape.namespace());
                        // A run shows no plan while a cached one is on trial, and many end within that trial.
                        Plan plan = row.plan().isKnown()
                                ? row.plan()
                                : known.stillCached(shape, middle)
                                        .map(CollectionQueries.Cached::latest)
                                        .orElse(Plan.UNKNOWN);
                        if (known.records
                                .computeIfAbsent(shape, unused -> new QueryRecord(shape, origin, middle))
                                .add(row, plan, middle)) {
                            known.indexes.doubt();
                        }
                    });
        }
        trim(work.atMillis());
    }

    private void take(MemberWork work) {
        events.take(work);
        if (!work.tellsOfThePresent()) {
            return;
        }
        long at = work.atMillis();
        countedUntilMillis = Math.max(countedUntilMillis, at + Math.round(1000 * (15 + 2 * work.seconds())));
        Map<Vital, Double> done = work.vitals();
        examined.add(
                at,
                work.seconds(),
                done.getOrDefault(Vital.DOCUMENTS_EXAMINED, 0.0) + done.getOrDefault(Vital.KEYS_EXAMINED, 0.0));
        planning.add(at, work.seconds(), done.getOrDefault(Vital.PLANNING_TIME, 0.0));
        work.traffic().forEach((traffic, timing) -> {
            if (traffic.isOfOneCollection()) {
                follow(traffic.namespace(), timing.count() / work.seconds()).ifPresent(known -> {
                    known.topMillis = at;
                    (traffic.isRead() ? known.reads : known.writes).add(at, work.seconds(), timing.count());
                    (traffic.isRead() ? known.readSeconds : known.writeSeconds)
                            .add(at, work.seconds(), timing.seconds());
                });
            }
        });
    }

    /** A busy collection is followed before any of its shapes is caught, while there is room for such. */
    private Optional<CollectionQueries> follow(Namespace namespace, double perSecond) {
        boolean wanted = of(namespace).isPresent() ? perSecond > 0 : perSecond >= LEAST_PER_SECOND && hasRoomForBare;
        return wanted ? Optional.of(use(namespace)) : of(namespace);
    }

    private CollectionQueries use(Namespace namespace) {
        CollectionQueries known = collections.touch(namespace, () -> new CollectionQueries(namespace, host.now()));
        known.usedMillis = host.now();
        return known;
    }

    /** The cheapest shapes go first. Collections without a shape have a quarter of the room, the busiest first. */
    private void trim(long now) {
        long maxBytes = host.inventory().memory().bytes(MemoryBudget.Share.DETECTORS) / 4;
        List<CollectionQueries> all = collections.values();
        Comparator<QueryRecord> costliest = Comparator.comparingDouble(record -> -record.busyRatio(now));
        for (CollectionQueries known : all) {
            known.records.values().removeIf(record -> record.isForgotten(now));
            known.records().forEach(record -> record.compact(now));
            known.records().stream()
                    .sorted(costliest)
                    .skip(MAX_SHAPES_IN_A_COLLECTION)
                    .toList()
                    .forEach(record -> known.records.remove(record.shape()));
        }
        long excess = all.stream().mapToLong(CollectionQueries::sizeBytes).sum() - maxBytes;
        long bareBytes = 0;
        for (CollectionQueries known : all.stream()
                .filter(each -> each.records.isEmpty())
                .sorted(Comparator.comparingDouble(each -> -each.operations(now - QueryRecord.HORIZON_MILLIS, now)))
                .toList()) {
            bareBytes += known.sizeBytes();
            if (bareBytes > maxBytes / 4 || now - known.usedMillis > QueryRecord.HORIZON_MILLIS) {
                excess -= known.sizeBytes();
                collections.remove(known.namespace);
            }
        }
        hasRoomForBare = bareBytes < maxBytes / 5;
        if (excess > 0) {
            dropCheapest(
                    all.stream()
                            .flatMap(known -> known.records().stream())
                            .sorted(costliest.reversed())
                            .toList(),
                    excess);
        }
        collections.entries().forEach(collections::put);
    }

    private void dropCheapest(List<QueryRecord> cheapestFirst, long bytes) {
        long left = bytes;
        for (QueryRecord record : cheapestFirst) {
            CollectionQueries known = collections.get(record.shape().namespace());
            if (left > 0 && known != null) {
                known.records.remove(record.shape());
                left -= record.sizeBytes();
                if (record.recurs(host.now())) {
                    host.inventory().memory().noteDropped(MemoryBudget.Share.DETECTORS);
                }
                if (known.records.isEmpty()) {
                    left -= known.sizeBytes();
                    collections.remove(known.namespace);
                }
            }
        }
    }

    /** It asks at most one thing every two seconds, however many collections there are. */
    @Override
    public void endRound() {
        long now = host.now();
        if (host.isPast() || now - askedMillis < BETWEEN_READS_MILLIS) {
            return;
        }
        List<CollectionQueries> all = collections.values().stream()
                .filter(known -> host.inventory()
                        .last(CollectionStats.class, known.namespace)
                        .filter(QueryLedger::takesAdvice)
                        .isPresent())
                .toList();
        samplesFirst = !samplesFirst;
        if ((samplesFirst && askForASample(all, now))
                || askForIndexes(all, now, true)
                || askForASample(all, now)
                || askForIndexes(all, now, false)) {
            askedMillis = now;
        }
    }

    /** The documents of a time series are its buckets, and an encrypted collection shows no values. */
    public static boolean takesAdvice(CollectionStats stats) {
        return stats.documents() >= LEAST_DOCUMENTS && !stats.isTimeSeries() && !stats.isEncrypted();
    }

    private boolean askForIndexes(List<CollectionQueries> all, long now, boolean urgent) {
        return all.stream()
                .filter(known -> urgent
                        ? known.indexesAskedMillis == 0 || known.indexes.isOutdated() || known.indexes.isBuilding()
                        : known.usedMillis > known.indexesAskedMillis)
                .filter(known -> now - known.indexesAskedMillis >= (urgent ? CHANGING_INDEXES_MILLIS : INDEXES_MILLIS))
                .min(Comparator.comparingLong(known -> known.indexesAskedMillis))
                .map(known -> {
                    known.indexesAskedMillis = now;
                    return host.askForDetail(new IndexCheck(known.namespace, List.of()));
                })
                .orElse(false);
    }

    private boolean askForASample(List<CollectionQueries> all, long now) {
        Predicate<QueryRecord> unknown = record -> record.needsAnEstimate(now);
        return all.stream()
                .filter(known -> now - known.sampleAskedMillis >= SAMPLE_MILLIS
                        && known.improvable(now)
                                        .filter(unknown)
                                        .mapToDouble(record -> record.busyRatio(now))
                                        .sum()
                                >= LEAST_BUSY_RATIO)
                .min(Comparator.comparingLong(known -> known.sampleAskedMillis))
                .map(known -> {
                    known.sampleAskedMillis = now;
                    // The others are measured too, since a new index must not take them over for the worse.
                    List<Shape> shapes = known.records().stream()
                            .filter(unknown.and(
                                    record -> !record.shape().paths().isEmpty()))
                            .sorted(Comparator.comparingDouble(record -> -record.busyRatio(now)))
                            .limit(MAX_SHAPES_IN_A_SAMPLE)
                            .map(QueryRecord::shape)
                            .toList();
                    Set<String> checked = known.values().keySet();
                    List<String> unchecked = shapes.stream()
                            .flatMap(shape -> shape.paths().stream())
                            .distinct()
                            .filter(path -> !checked.contains(path))
                            .toList();
                    return host.askForDetail(new Selectivity.Find(known.namespace, shapes, unchecked));
                })
                .orElse(false);
    }

    /** Whether some member's counters have been read lately. */
    public boolean hasCounters() {
        return host.now() <= countedUntilMillis;
    }

    public Optional<CollectionQueries> of(Namespace namespace) {
        return collections.find(namespace);
    }

    public List<CollectionQueries> all() {
        return collections.values();
    }
}
