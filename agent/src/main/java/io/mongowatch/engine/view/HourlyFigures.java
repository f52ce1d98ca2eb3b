package io.mongowatch.engine.view;

import io.mongowatch.engine.EngineContext;
import io.mongowatch.model.Measurements;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Point;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.collection.CollectionHour;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.write.CollectionWrites;
import io.mongowatch.model.write.WriteBatch;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The size and the writes of the largest collections in each hour of the wall clock, and their growth over a day. */
public final class HourlyFigures {
    public static final Metric GROWTH = Metric.perCollection(
            "collection_growth_bytes_per_day",
            "The change of a collection's owned bytes over the last day. It is scaled up from an hour or "
                    + "more while less has been watched.");

    private static final int MAX_COLLECTIONS = 1000;
    private static final long HOUR_MILLIS = Duration.ofHours(1).toMillis();
    private static final long DAY_MILLIS = Duration.ofDays(1).toMillis();

    private final EngineContext context;
    private final Map<Namespace, Figures> collections = new HashMap<>();
    private final List<CollectionHour> finished = new ArrayList<>();
    private long hourMillis;

    private static final class Figures {
        /** The first size in each hour, from the last that is a day old. On the agent's clock, so no step ages them. */
        final Deque<Point> sizes = new ArrayDeque<>(4);

        Point size = new Point(0, 0);
        double documents;
        double writes;
        double oplogBytes;
        boolean changed;

        void measured(Point latest, double count) {
            if (sizes.isEmpty()
                    || latest.atMillis() / HOUR_MILLIS > sizes.getLast().atMillis() / HOUR_MILLIS) {
                sizes.add(latest);
                while (sizes.size() > 1
                        && sizes.stream()
                                .skip(1)
                                .anyMatch(point -> latest.atMillis() - point.atMillis() >= DAY_MILLIS)) {
                    sizes.remove();
                }
                changed = true;
            }
            changed |= latest.value() != size.value() || count != documents;
            size = latest;
            documents = count;
        }

        void restartCounts() {
            writes = 0;
            oplogBytes = 0;
        }
    }

    public HourlyFigures(EngineContext context) {
        this.context = context;
    }

    /** Takes the newest hours, oldest first. */
    public void restore(List<CollectionHour> hours) {
        turnHour();
        for (CollectionHour hour : hours) {
            long measuredMillis = hour.measuredMillis() - context.wallAheadMillis();
            Figures figures = measuredMillis > context.clock().millis() ? null : admitted(hour.namespace());
            if (figures != null) {
                figures.measured(new Point(measuredMillis, hour.sizeBytes()), hour.documents());
                figures.changed = false;
            }
        }
    }

    private @Nullable Figures admitted(Namespace namespace) {
        return collections.size() < MAX_COLLECTIONS
                ? collections.computeIfAbsent(namespace, unused -> new Figures())
                : collections.get(namespace);
    }

    public void observe(Observation observation) {
        if (observation instanceof WriteBatch batch) {
            turnHour();
            batch.summary().collections().forEach(this::count);
        } else if (observation instanceof CollectionStats stats) {
            turnHour();
            Figures figures = admitted(stats.namespace());
            if (figures != null) {
                figures.measured(
                        new Point(stats.atMillis(), stats.sum(CollectionStats.Part::ownedBytes)),
                        stats.sum(CollectionStats.Part::ownedDocuments));
            }
        } else if (observation instanceof CollectionGone gone) {
            collections.remove(gone.namespace());
        }
    }

    /** A write counts in the hour in which it is read. */
    private void count(CollectionWrites writes) {
        Figures figures = admitted(writes.namespace());
        if (figures != null) {
            figures.writes += writes.count();
            figures.oplogBytes += writes.oplogBytes();
            figures.changed = true;
        }
    }

    private void turnHour() {
        long present = context.clock().wallMillis() / HOUR_MILLIS * HOUR_MILLIS;
        if (present != hourMillis) {
            List<CollectionHour> last = takeChanged();
            // Without a store nothing takes them, so only the newest wait.
            finished.addAll(last.subList(Math.max(0, last.size() - 2 * MAX_COLLECTIONS), last.size()));
            // A collection that has not been measured yet keeps its counts through takeChanged.
            collections.values().forEach(Figures::restartCounts);
            hourMillis = present;
            makeRoomForLargest();
        }
    }

    private void makeRoomForLargest() {
        if (collections.size() >= MAX_COLLECTIONS
                && context.inventory().all(CollectionStats.class).count() > MAX_COLLECTIONS) {
            Set<Namespace> largest = context.inventory()
                    .all(CollectionStats.class)
                    .sorted(Comparator.comparingDouble(stats -> -stats.sum(CollectionStats.Part::ownedBytes)))
                    .limit(MAX_COLLECTIONS)
                    .map(CollectionStats::namespace)
                    .collect(Collectors.toSet());
            collections.keySet().retainAll(largest);
            largest.forEach(this::admitted);
        }
    }

    /**
     * The hours that have changed since the last call, with the writes since then. An hour that is still running comes
     * again when it changes.
     */
    public List<CollectionHour> takeChanged() {
        List<CollectionHour> hours = new ArrayList<>(finished);
        finished.clear();
        collections.forEach((namespace, figures) -> {
            if (figures.changed && !figures.sizes.isEmpty()) {
                hours.add(new CollectionHour(
                        hourMillis,
                        namespace,
                        figures.size.atMillis() + context.wallAheadMillis(),
                        figures.size.value(),
                        figures.documents,
                        figures.writes,
                        figures.oplogBytes));
                figures.restartCounts();
                figures.changed = false;
            }
        });
        return hours;
    }

    public void export(Measurements metrics) {
        collections.keySet().stream()
                .filter(context.inventory().collections()::containsKey)
                .forEach(namespace -> metrics.put(GROWTH, growthBytesPerDay(namespace), namespace));
    }

    /** Empty until it has been measured for an hour. */
    public OptionalDouble growthBytesPerDay(Namespace namespace) {
        Figures figures = collections.get(namespace);
        if (figures == null || figures.sizes.isEmpty()) {
            return OptionalDouble.empty();
        }
        Point first = figures.sizes.getFirst();
        long span = figures.size.atMillis() - first.atMillis();
        return span < HOUR_MILLIS
                ? OptionalDouble.empty()
                : OptionalDouble.of((figures.size.value() - first.value()) * DAY_MILLIS / span);
    }
}
