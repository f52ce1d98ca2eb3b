package io.mongowatch.history;

import io.mongowatch.finding.Finding;
import io.mongowatch.model.ClusterEvent;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The answer to a {@link HistoryQuery}, newest first.
 *
 * @param complete false if there was more than one answer holds, or the store could not be read
 */
public record HistoryAnswer(List<Finding> episodes, List<ClusterEvent> events, boolean complete) {
    static final int MAX_EPISODES = 300;
    static final int MAX_EVENTS = 2000;

    /**
     * Puts episodes and events in order, once each, and cuts them to the limits. Of two records of an episode the first
     * counts.
     */
    static HistoryAnswer of(Stream<Finding> episodes, Stream<ClusterEvent> events, boolean readable) {
        Set<String> seen = new HashSet<>();
        List<Finding> allEpisodes = episodes.filter(
                        finding -> seen.add(finding.episode().id()))
                .sorted(Comparator.comparing(Finding::startedAt).reversed())
                .toList();
        Comparator<ClusterEvent> newestFirst =
                Comparator.comparingLong(ClusterEvent::atMillis).reversed();
        Map<Object, ClusterEvent> once = new LinkedHashMap<>();
        events.forEach(event -> once.merge(
                event.kind() == ClusterEvent.Kind.OUTAGE ? event.atMillis() : event,
                event,
                HistoryAnswer::laterRecord));
        List<ClusterEvent> allEvents = once.values().stream()
                .sorted(Comparator.comparing((ClusterEvent event) -> event.kind() == ClusterEvent.Kind.MIGRATION)
                        .thenComparing(newestFirst))
                .toList();
        return new HistoryAnswer(
                allEpisodes.stream().limit(MAX_EPISODES).toList(),
                allEvents.stream().limit(MAX_EVENTS).sorted(newestFirst).toList(),
                readable && allEpisodes.size() <= MAX_EPISODES && allEvents.size() <= MAX_EVENTS);
    }

    /** An outage is recorded again and again while it lasts. */
    private static ClusterEvent laterRecord(ClusterEvent first, ClusterEvent second) {
        return second.untilMillis().orElse(0) > first.untilMillis().orElse(0) ? second : first;
    }
}
