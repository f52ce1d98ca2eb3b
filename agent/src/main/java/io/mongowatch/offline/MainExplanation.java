package io.mongowatch.offline;

import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Evidence;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.BoundedMap;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/**
 * Chooses the explanation that has stood for most of a slowdown. An agent keeps what it said at the worst moment, but
 * that is often the last, when the window mixes the fault with what came after it.
 */
final class MainExplanation {
    private static final int MAX_EXPLANATIONS = 50;

    private final Map<List<String>, Standing> explanations = new BoundedMap<>(MAX_EXPLANATIONS);
    private String episode = "";
    private long untilMillis;

    private record Standing(Diagnosis worst, long millis) {
        Standing then(Standing later) {
            return new Standing(latency(later.worst) > latency(worst) ? later.worst : worst, millis + later.millis);
        }

        private static double latency(Diagnosis said) {
            return said.evidence().get(said.headline()) instanceof Evidence.Amount amount ? amount.value() : 0;
        }
    }

    /** Takes the open slowdown in each step. Its first word stands for the time since its onset. */
    void take(Finding open) {
        if (!open.episode().id().equals(episode)) {
            explanations.clear();
            episode = open.episode().id();
            untilMillis = open.startedAt().toEpochMilli();
        }
        long seenMillis = open.episode().lastSeenAt().toEpochMilli();
        Diagnosis said = open.diagnosis();
        List<String> key = List.of(said.get(EvidenceKeys.CAUSE).orElse(""), said.culprit());
        explanations.merge(key, new Standing(said, seenMillis - untilMillis), Standing::then);
        untilMillis = seenMillis;
    }

    /** Any other finding is told as it was at its worst. */
    Diagnosis of(Finding finding) {
        return explanations.values().stream()
                .filter(standing -> finding.episode().id().equals(episode))
                .max(Comparator.comparingLong(Standing::millis))
                .map(standing ->
                        standing.worst().withSeverity(finding.episode().peak().severity()))
                .orElse(finding.atItsWorst());
    }
}
