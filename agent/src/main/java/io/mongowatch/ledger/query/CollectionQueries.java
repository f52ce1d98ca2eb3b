package io.mongowatch.ledger.query;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.collection.IndexUse;
import io.mongowatch.model.collection.Work;
import io.mongowatch.model.operation.CachedPlans;
import io.mongowatch.model.operation.IndexCheck;
import io.mongowatch.model.operation.Pitfall;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.Selectivity;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.signal.RateWindow;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One collection's shapes, beside its exact counters, its indexes and what samples have shown of its documents. */
public final class CollectionQueries {
    private static final int MAX_CACHED = 60;
    private static final int MAX_HASHES = 4;
    private static final int MAX_PATHS = 100;
    private static final long TOP_LASTS_MILLIS = 60_000;
    private static final long CACHE_LASTS_MILLIS = 120_000;

    public final Namespace namespace;

    /** The operations and their seconds on all members, from {@code top}. */
    public final Counts reads = new Counts();

    public final Counts readSeconds = new Counts();
    public final Counts writes = new Counts();
    public final Counts writeSeconds = new Counts();

    public final IndexLog indexes = new IndexLog();

    final Map<Shape, QueryRecord> records = new HashMap<>();
    long usedMillis;
    long topMillis;
    long indexesAskedMillis;
    long sampleAskedMillis;

    /** The documents that the primaries have touched, and the seconds in which those were counted. */
    private final Counts examined = new Counts();

    private final Counts countedSeconds = new Counts();
    private final long sinceMillis;
    private long cacheMillis;
    private int revision;
    private final Map<String, Cached> cached = new BoundedMap<>(MAX_CACHED);
    private final Map<String, Selectivity.Values> values = new BoundedMap<>(MAX_PATHS);
    private IndexCheck.Sample sample = IndexCheck.Sample.NONE;

    /**
     * What the plan cache has held for one search.
     *
     * @param earlier the plan before the latest; unknown if there has been only one
     * @param hashes the server's names for it, one for each projection
     * @param renewals in how many readings in a row the entry was a new one
     */
    public record Cached(
            Plan latest, Plan earlier, List<String> hashes, long createdMillis, int renewals, long readMillis) {
        private Cached then(Cached next) {
            return new Cached(
                    next.latest,
                    latest.equals(next.latest) ? earlier : latest,
                    next.hashes,
                    next.createdMillis,
                    next.createdMillis == createdMillis ? 0 : renewals + 1,
                    next.readMillis);
        }
    }

    CollectionQueries(Namespace namespace, long now) {
        this.namespace = namespace;
        sinceMillis = now;
        usedMillis = now;
    }

    void take(CachedPlans plans) {
        plans.entries().stream()
                .collect(Collectors.groupingBy(CachedPlans.Entry::search))
                .forEach((search, entries) -> {
                    CachedPlans.Entry newest = entries.get(0);
                    List<String> hashes = entries.stream()
                            .map(CachedPlans.Entry::hash)
                            .distinct()
                            .limit(MAX_HASHES)
                            .toList();
                    cached.merge(
                            search,
                            new Cached(
                                    newest.plan(), Plan.UNKNOWN, hashes, newest.createdMillis(), 0, plans.atMillis()),
                            Cached::then);
                });
        cacheMillis = plans.atMillis();
    }

    void take(CollectionWork work) {
        work.fromMillis().ifPresent(from -> {
            long at = work.stats().atMillis();
            double seconds = (at - from) / 1000.0;
            examined.add(at, seconds, work.sum(Work::examined));
            countedSeconds.add(at, seconds, seconds);
            // Members with many collections are not asked for top, and then only the primaries' counts are known.
            if (at - topMillis > TOP_LASTS_MILLIS) {
                reads.add(at, seconds, work.sum(Work::reads));
                writes.add(at, seconds, work.sum(Work::writes));
            }
        });
    }

    void take(IndexUse use) {
        revision += indexes.known()
                        .filter(known -> known.names().equals(use.names()))
                        .isPresent()
                ? 0
                : 1;
        for (IndexLog.Change change : indexes.read(use)) {
            revision++;
            records.values().stream()
                    .filter(record -> record.shape()
                            .paths()
                            .contains(change.index().key().get(0).path()))
                    .forEach(record -> record.weighAnew(change.untilMillis()));
        }
    }

    void take(Selectivity found) {
        found.shapes()
                .forEach((shape, estimate) -> Optional.ofNullable(records.get(shape))
                        .ifPresent(record -> record.estimated(estimate, found.atMillis())));
        revision++;
        values.putAll(found.paths());
        // A rare array may be in one sample only, so what was found outlasts the next.
        IndexCheck.Sample both = sample.and(found.sample());
        sample = both.present().size() > 2 * MAX_PATHS ? found.sample() : both;
    }

    /** It changes with the indexes, and with each sample. */
    public int revision() {
        return revision;
    }

    /** When the ledger began to follow it. */
    public long sinceMillis() {
        return sinceMillis;
    }

    public Collection<QueryRecord> records() {
        return records.values();
    }

    public Optional<Cached> cached(Shape shape) {
        return Optional.ofNullable(cached.get(shape.search()));
    }

    /** The same, if the last reading had it and the indexes are as they were then. */
    public Optional<Cached> stillCached(Shape shape, long now) {
        return cached(shape)
                .filter(entry -> entry.readMillis() == cacheMillis
                        && now - cacheMillis <= CACHE_LASTS_MILLIS
                        && indexes.changes().stream().allMatch(change -> change.untilMillis() <= cacheMillis));
    }

    /** The documents that the primaries touch each second. It is NaN if they were not counted in the span. */
    public double examinedPerSecond(long fromMillis, long untilMillis) {
        return examined.in(fromMillis, untilMillis) / countedSeconds.in(fromMillis, untilMillis);
    }

    public Map<String, Selectivity.Values> values() {
        return Map.copyOf(values);
    }

    public IndexCheck.Sample sample() {
        return sample;
    }

    public double operations(long fromMillis, long untilMillis) {
        return reads.in(fromMillis, untilMillis) + writes.in(fromMillis, untilMillis);
    }

    /** The mean time of an operation, by {@code top}. Without that it is zero or NaN. */
    public double latencySeconds(long fromMillis, long untilMillis) {
        return exactSeconds(fromMillis, untilMillis) / operations(fromMillis, untilMillis);
    }

    private double exactSeconds(long fromMillis, long untilMillis) {
        return readSeconds.in(fromMillis, untilMillis) + writeSeconds.in(fromMillis, untilMillis);
    }

    /** Without {@code top}, it is what was seen of its shapes. */
    public double seconds(long fromMillis, long untilMillis) {
        double exact = exactSeconds(fromMillis, untilMillis);
        return exact > 0
                ? exact
                : records.values().stream()
                        .mapToDouble(
                                record -> record.cost(fromMillis, untilMillis).seconds())
                        .sum();
    }

    /** The recurring shapes that another index might help. */
    public Stream<QueryRecord> improvable(long now) {
        return records.values().stream().filter(record -> {
            Shape shape = record.shape();
            boolean narrowable = record.isAJoin()
                    ? indexes.known().stream()
                            .flatMap(use -> use.indexes().stream())
                            .noneMatch(index ->
                                    shape.equality().contains(index.key().get(0).path()))
                    : record.plan().couldBeNarrowed(shape)
                            || (record.plan().isKnown()
                                    && !shape.terms().branches().isEmpty());
            return narrowable
                    && record.recurs(now)
                    && shape.terms().hint().isEmpty()
                    && !shape.has(Pitfall.JOIN_BY_EXPRESSION)
                    && !shape.paths().isEmpty();
        });
    }

    int sizeBytes() {
        return 6 * RateWindow.BYTES
                + 600
                + indexes.sizeBytes()
                + 500 * cached.size()
                + 150 * (values.size() + sample.present().size())
                + records.values().stream().mapToInt(QueryRecord::sizeBytes).sum();
    }
}
