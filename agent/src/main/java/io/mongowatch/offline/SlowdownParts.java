package io.mongowatch.offline;

import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Evidence;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Severity;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a slowdown where another culprit takes over, and tells each part by the explanation that stood longest. An agent
 * keeps what it said at the worst moment, but that is often the last, when the window mixes the fault with what came
 * after it.
 */
final class SlowdownParts {
    private static final int MAX_EXPLANATIONS = 50;
    private static final int MAX_PARTS = 20;

    /** The rules' window. What stands for less may be a mix of two faults. */
    private static final long LASTING_MILLIS = 30_000;

    private final List<Part> parts = new ArrayList<>();
    private String episode = "";

    /** The explanation that has stood without a break until now. It is in no part yet. */
    private @Nullable Standing latest;

    private long untilMillis;

    private record Standing(Diagnosis worst, Severity gravest, long millis) {
        List<String> key() {
            return List.of(worst.get(EvidenceKeys.CAUSE).orElse(""), worst.culprit());
        }

        Standing then(Standing later) {
            return new Standing(
                    latency(later.worst) > latency(worst) ? later.worst : worst,
                    Collections.min(List.of(gravest, later.gravest)),
                    millis + later.millis);
        }

        boolean blamesForLong() {
            return millis >= LASTING_MILLIS
                    && !worst.culprit().isEmpty()
                    && !key().get(0).equals("unexplained");
        }

        private static double latency(Diagnosis said) {
            return said.evidence().get(said.headline()) instanceof Evidence.Amount amount ? amount.value() : 0;
        }
    }

    private record Part(long fromMillis, Map<List<String>, Standing> explanations) {
        Part(long fromMillis) {
            this(fromMillis, new BoundedMap<>(MAX_EXPLANATIONS));
        }

        Optional<Standing> main() {
            return explanations.values().stream().max(Comparator.comparingLong(Standing::millis));
        }

        Diagnosis told() {
            Severity gravest = Collections.min(
                    explanations.values().stream().map(Standing::gravest).toList());
            return main().orElseThrow().worst().withSeverity(gravest);
        }
    }

    /** Takes the open slowdown in each step. Its first word stands for the time since its onset. */
    void take(Finding open) {
        if (!open.episode().id().equals(episode)) {
            episode = open.episode().id();
            untilMillis = open.startedAt().toEpochMilli();
            latest = null;
            parts.clear();
            parts.add(new Part(untilMillis));
        }
        long seenMillis = open.episode().lastSeenAt().toEpochMilli();
        Standing now = new Standing(open.diagnosis(), open.diagnosis().severity(), seenMillis - untilMillis);
        if (latest != null && latest.key().equals(now.key())) {
            latest = latest.then(now);
        } else {
            settle();
            latest = now;
        }
        untilMillis = seenMillis;
    }

    private void settle() {
        Standing done = latest;
        latest = null;
        if (done == null) {
            return;
        }
        if (takesOver(done)) {
            parts.add(new Part(untilMillis - done.millis()));
        }
        parts.get(parts.size() - 1).explanations().merge(done.key(), done, Standing::then);
    }

    /** Two that take turns at being the greater cut it only once. */
    private boolean takesOver(Standing next) {
        return next.blamesForLong()
                && parts.size() < MAX_PARTS
                && parts.stream()
                        .allMatch(part -> part.main()
                                .filter(main -> main.blamesForLong()
                                        && !main.worst()
                                                .culprit()
                                                .equals(next.worst().culprit()))
                                .isPresent());
    }

    /** Call it once a finding is over. Any other than the slowdown is told whole, as it was at its worst. */
    List<Finding> of(Finding finding) {
        if (!finding.episode().id().equals(episode)) {
            return List.of(finding.withDiagnosis(finding.atItsWorst()));
        }
        settle();
        return IntStream.range(0, parts.size()).mapToObj(i -> part(i, finding)).toList();
    }

    private Finding part(int number, Finding whole) {
        Diagnosis told = parts.get(number).told();
        if (parts.size() == 1) {
            return whole.withDiagnosis(told);
        }
        Instant from = Instant.ofEpochMilli(parts.get(number).fromMillis());
        Instant next = number + 1 < parts.size()
                ? Instant.ofEpochMilli(parts.get(number + 1).fromMillis())
                : null;
        return whole.withDiagnosis(told)
                .withEpisode(whole.episode().part(number, from, next, told.severity(), Standing.latency(told)));
    }
}
