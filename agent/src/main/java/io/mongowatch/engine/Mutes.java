package io.mongowatch.engine;

import static java.util.Objects.requireNonNull;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Tuning;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;

/** Decides which findings the user's mutes hide. One that lasts until the fault is worse holds across episodes and restarts. */
final class Mutes {
    private static final int MAX_ACCEPTED = 2000;
    private static final double WORSE_FACTOR = 1.5;

    private final EngineContext context;
    private final Map<String, DetectorSpec> specs;
    private final Map<String, Acceptance> accepted = new BoundedMap<>(MAX_ACCEPTED);

    Mutes(EngineContext context, Map<String, DetectorSpec> specs) {
        this.context = context;
        this.specs = specs;
    }

    void restore(Acceptance saved) {
        accepted.put(saved.findingId(), saved);
    }

    List<Acceptance> all() {
        return List.copyOf(accepted.values());
    }

    /** Call it for each open finding in each round, since it notes how bad one is when it is first hidden. */
    boolean hides(Finding finding) {
        List<Tuning.Mute> mutes = context.mutesOf(finding.diagnosis());
        if (mutes.isEmpty()) {
            accepted.remove(finding.id());
            return false;
        }
        return mutes.stream().anyMatch(mute -> !mute.untilWorse()) || !isWorse(finding, mutes.get(mutes.size() - 1));
    }

    /** Why a hidden finding is hidden, and until when. */
    String explain(Finding finding) {
        return context.mutesOf(finding.diagnosis()).stream()
                .max(Comparator.comparing((Tuning.Mute mute) -> !mute.untilWorse())
                        .thenComparing(Tuning.Mute::until))
                .map(mute -> "it is muted "
                        + (mute.untilWorse()
                                ? "until it gets worse"
                                : mute.until().equals(Instant.MAX) ? "with no end" : "until " + mute.until())
                        + (mute.reason().isEmpty() ? "" : " (" + mute.reason() + ")"))
                .orElse("it is muted");
    }

    /** Once worse, it stays so for the episode, so that a size which hovers does not open and close a ticket. */
    private boolean isWorse(Finding finding, Tuning.Mute mute) {
        OptionalDouble size = requireNonNull(specs.get(finding.kind())).sizeOf(finding.diagnosis());
        Acceptance known = accepted.get(finding.id());
        if (known == null || !known.mute().equals(mute.identity())) {
            restore(new Acceptance(finding.id(), mute.identity(), finding.severity(), size, ""));
            return false;
        }
        boolean worse = known.worseEpisode().equals(finding.episode().id())
                || finding.severity().compareTo(known.severity()) < 0
                || (known.size().orElse(0) > 0
                        && size.orElse(0) >= WORSE_FACTOR * known.size().getAsDouble());
        if (worse) {
            restore(new Acceptance(
                    finding.id(),
                    known.mute(),
                    known.severity(),
                    known.size(),
                    finding.episode().id()));
        }
        return worse;
    }
}
