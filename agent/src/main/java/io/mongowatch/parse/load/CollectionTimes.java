package io.mongowatch.parse.load;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.load.Timing;
import io.mongowatch.model.load.Traffic;
import io.mongowatch.parse.Reply;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** One reading of {@code top}: each collection's operations and their time, since the server started. */
public final class CollectionTimes {
    public static final CollectionTimes NONE = new CollectionTimes(Map.of());

    private static final int MAX_TRAFFIC = 40;

    /** The time of {@code getmore} follows the size of a batch, and so tells nothing of harm. */
    private static final Map<String, Traffic.Kind> KINDS = Map.of(
            "queries", Traffic.Kind.FIND,
            "commands", Traffic.Kind.COMMAND,
            "insert", Traffic.Kind.INSERT,
            "update", Traffic.Kind.UPDATE,
            "remove", Traffic.Kind.DELETE);

    private final Map<Traffic, Timing> totals;

    private CollectionTimes(Map<Traffic, Timing> totals) {
        this.totals = totals;
    }

    public static CollectionTimes of(Reply reply, Predicate<Namespace> watched) {
        Map<Traffic, Timing> totals = new HashMap<>();
        reply.child("totals").bson().forEach((name, counts) -> {
            Namespace namespace = Namespace.parse(name);
            if (counts.isDocument() && !namespace.collection().matches("|\\$cmd.*") && watched.test(namespace)) {
                Reply collection = new Reply(counts.asDocument());
                KINDS.forEach((field, kind) -> Counters.timing(collection.child(field), "count", "time", 1e-6)
                        .filter(timing -> timing.count() > 0)
                        .ifPresent(timing -> totals.merge(new Traffic(namespace, kind), timing, Timing::plus)));
            }
        });
        return new CollectionTimes(totals);
    }

    /**
     * What the busiest collections have done since an earlier reading, and the reads and writes of all together. The
     * counts are multiplied by the scale.
     */
    public Map<Traffic, Timing> since(CollectionTimes earlier, double scale) {
        Map<Traffic, Timing> all = new HashMap<>(Map.of(Traffic.READS, Timing.NONE, Traffic.WRITES, Timing.NONE));
        List<Map.Entry<Traffic, Timing>> each = new ArrayList<>();
        totals.forEach((traffic, total) -> {
            Timing done = total.plus(
                            earlier.totals.getOrDefault(traffic, Timing.NONE).times(-1))
                    .times(scale);
            // The counters of a collection begin again when it is dropped.
            if (done.count() > 0 && done.seconds() >= 0) {
                all.merge(traffic.isRead() ? Traffic.READS : Traffic.WRITES, done, Timing::plus);
                each.add(Map.entry(traffic, done));
            }
        });
        each.stream()
                .sorted(Comparator.comparingDouble(done -> -done.getValue().weight()))
                .limit(MAX_TRAFFIC)
                .forEach(done -> all.put(done.getKey(), done.getValue()));
        return all;
    }
}
