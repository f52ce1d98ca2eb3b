package io.mongowatch.engine.alerting;

import static java.util.Objects.requireNonNull;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.engine.EngineContext;
import io.mongowatch.finding.Alerting;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Tuning;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Decides which findings the user's mutes hide. A mute accepts a finding as it is when the mute first meets it, across
 * episodes and restarts. No mute hides a failure that began after that, and one with {@code until: worse} hides nothing
 * that has got worse.
 */
final class Mutes {
    private static final int MAX_ACCEPTED = 2000;

    private final EngineContext context;
    private final Map<String, DetectorSpec> specs;
    private final Map<String, Acceptance> accepted = new BoundedMap<>(MAX_ACCEPTED);

    /** What the mutes make of one finding. It is not both hidden and outgrown. */
    record Result(boolean hidden, Alerting.@Nullable Outgrown outgrown) {
        static final Result UNMUTED = new Result(false, null);
        static final Result HIDDEN = new Result(true, null);
    }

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
    Result judge(Finding finding) {
        List<Tuning.Mute> mutes = context.mutesOf(finding.diagnosis());
        if (mutes.isEmpty()) {
            accepted.remove(finding.id());
            return Result.UNMUTED;
        }
        List<String> ids = mutes.stream().map(Mutes::idOf).toList();
        Gravity now = Gravity.of(finding.diagnosis(), requireNonNull(specs.get(finding.kind())));
        Acceptance known = accepted.get(finding.id());
        if (known == null || hasNew(ids, known.mutes())) {
            // Only someone who has been told of a failure can have accepted it.
            boolean told = finding.alerting().hasAlert() || finding.alerting().outgrown() != null;
            known = new Acceptance(finding.id(), ids, told ? now : now.withFailure(Gravity.Failure.NONE), "");
        }
        Optional<String> worse = mutes.stream().allMatch(Tuning.Mute::untilWorse)
                ? now.worseThan(known.gravity())
                : now.failsBeyond(known.gravity());
        // Once worse, it stays so for the episode, so that a size which hovers does not notify again and again.
        String episode = finding.episode().id();
        if (worse.isEmpty() && !known.worseEpisode().equals(episode)) {
            restore(new Acceptance(finding.id(), ids, known.gravity().completedBy(now), ""));
            return Result.HIDDEN;
        }
        restore(new Acceptance(finding.id(), ids, known.gravity(), episode));
        Alerting.Outgrown earlier = finding.alerting().outgrown();
        return new Result(
                false,
                earlier != null
                        ? earlier
                        : new Alerting.Outgrown(context.wallSecond(), worse.orElse("it has got worse")));
    }

    private static String idOf(Tuning.Mute mute) {
        return mute.untilWorse() ? mute.identity() : mute.identity() + "@" + mute.until();
    }

    /** A second copy of a mute is new too: someone has pasted the same lines again. */
    private static boolean hasNew(List<String> ids, List<String> known) {
        List<String> added = new ArrayList<>(ids);
        known.forEach(added::remove);
        return !added.isEmpty();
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
}
