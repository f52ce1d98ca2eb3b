package io.mongowatch.source.write;

import static java.util.Objects.requireNonNull;

import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.ResumePoint;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/** Carries the saved places over to another set of streams. A shard has one name in both feeds, so its place needs no change. */
public final class SavedPositions {
    private SavedPositions() {}

    /**
     * Gives each stream the latest place among the streams that covered any of its writes, and forgets the rest. Where
     * it replaces several that stood at different places, the writes between those cannot be told apart, which is a gap.
     */
    public static void carryOver(FeedConsumer consumer, List<StreamScope> wanted) {
        Map<String, ResumePoint> positions = consumer.positions();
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
        if (uneven || (positions.isEmpty() && !saved.isEmpty())) {
            consumer.take(StreamScope.FEED, new Gap("", Gap.Reason.TAKEOVER));
        }
    }
}
