package io.mongowatch.source.write;

import static java.util.Objects.requireNonNull;

import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.ResumePoint;
import io.mongowatch.source.RunningSource;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Reads the cluster's writes for a {@link FeedConsumer}, with one reader for each of its streams. A feed keeps these
 * promises, most of them through {@link FeedStream}:
 *
 * <ul>
 *   <li>It emits each write to a watched collection once, in a {@code WriteBatch}, timed on the agent's clock.
 *   <li>It emits a {@code Gap} wherever it skips writes, and for a drop or a rename a
 *       {@code CollectionRemoval} and then a {@code CollectionGone}.
 *   <li>It reports the health of each of its streams, and keeps their positions with its consumer.
 *   <li>Its memory is bounded in bytes, whatever is written.
 * </ul>
 */
public abstract class WriteFeed implements RunningSource {
    protected final FeedLink link;
    protected final FeedConsumer consumer;
    private final Map<StreamScope, RunningSource> readers = new HashMap<>();

    protected WriteFeed(FeedLink link, FeedConsumer consumer) {
        this.link = link;
        this.consumer = consumer;
    }

    /** Starts to read one stream. */
    protected abstract RunningSource read(FeedStream stream);

    /** Starts and stops readers so that just these streams are read. */
    protected final void follow(List<StreamScope> wanted) {
        if (readers.keySet().equals(Set.copyOf(wanted))) {
            return;
        }
        List.copyOf(readers.keySet()).stream()
                .filter(scope -> !wanted.contains(scope))
                .forEach(scope -> requireNonNull(readers.remove(scope)).stop());
        if (!carryOver(consumer.positions(), wanted)) {
            consumer.take(new Gap("", Gap.Reason.TAKEOVER));
        }
        wanted.forEach(scope -> readers.computeIfAbsent(scope, unused -> read(new FeedStream(link, consumer, scope))));
    }

    /**
     * Gives each stream the latest position among the streams that covered any of its writes, and forgets the rest. A
     * shard has one name in both feeds, so its position outlasts a change of feed.
     *
     * @return false if writes may be skipped, as when one stream replaces several that stood at different positions
     */
    static boolean carryOver(Map<String, ResumePoint> positions, List<StreamScope> wanted) {
        Map<String, ResumePoint> saved = Map.copyOf(positions);
        positions.clear();
        boolean uneven = false;
        for (StreamScope scope : wanted) {
            List<ResumePoint> earlier = saved.containsKey(scope.name())
                    ? List.of(requireNonNull(saved.get(scope.name())))
                    : saved.entrySet().stream()
                            .filter(entry -> scope.overlaps(entry.getKey()))
                            .map(Map.Entry::getValue)
                            .distinct()
                            .toList();
            earlier.stream()
                    .max(Comparator.comparingLong(ResumePoint::clusterTime))
                    .ifPresent(latest -> positions.put(scope.name(), latest));
            uneven |= earlier.size() > 1;
        }
        return !uneven && (!positions.isEmpty() || saved.isEmpty());
    }

    public final int streams() {
        return readers.size();
    }

    @Override
    public final Future<Void> stop() {
        return Future.join(readers.values().stream().map(RunningSource::stop).toList())
                .mapEmpty();
    }
}
