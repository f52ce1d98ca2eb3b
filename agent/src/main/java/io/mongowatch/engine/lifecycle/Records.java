package io.mongowatch.engine.lifecycle;

import io.mongowatch.finding.Finding;
import io.mongowatch.model.ClusterEvent;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.CollectionHour;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** What has been added to the history. Its times are on the wall clock. */
public record Records(List<Finding> ended, List<ClusterEvent> events, List<CollectionHour> hours) {
    public static final Records NONE = new Records(List.of(), List.of(), List.of());

    public static final int MAX_EPISODES = 300;
    private static final int MAX_OTHERS = 5000;

    /** Both together. While nothing can be saved, only the newest are kept. */
    public Records and(Records later) {
        return new Records(
                newest(ended, later.ended, MAX_EPISODES),
                newest(events, later.events, MAX_OTHERS),
                newest(oneForEachHour(hours), later.hours, MAX_OTHERS));
    }

    /** An hour that is still running comes with every save, and would otherwise crowd out its own earlier writes. */
    private static List<CollectionHour> oneForEachHour(List<CollectionHour> hours) {
        Map<Map.Entry<Long, Namespace>, CollectionHour> merged = new LinkedHashMap<>();
        hours.forEach(hour -> merged.merge(Map.entry(hour.hourMillis(), hour.namespace()), hour, CollectionHour::and));
        return List.copyOf(merged.values());
    }

    private static <T> List<T> newest(List<T> earlier, List<T> later, int limit) {
        return later.isEmpty()
                ? earlier
                : Stream.concat(earlier.stream(), later.stream())
                        .skip(Math.max(0, earlier.size() + later.size() - Math.max(limit, later.size())))
                        .toList();
    }
}
