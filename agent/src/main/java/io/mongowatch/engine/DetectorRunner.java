package io.mongowatch.engine;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Source;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One detector at its post. If it throws, it is replaced by a fresh one and says unknown until that has warmed up. */
final class DetectorRunner {
    private static final Logger LOG = LoggerFactory.getLogger(DetectorRunner.class);
    private static final long BROKEN_MILLIS = 60_000;

    final DetectorSpec spec;
    private final Supplier<Detector> fresh;
    private Detector detector;
    private long errors;
    private long failedMillis;

    DetectorRunner(Supplier<Detector> fresh) {
        this.fresh = fresh;
        this.detector = fresh.get();
        this.spec = detector.spec();
    }

    void restart() {
        detector = fresh.get();
    }

    void call(Consumer<Detector> action, long now) {
        try {
            action.accept(detector);
        } catch (RuntimeException e) {
            if (!isBroken(now)) {
                // The message could quote a key, so only the place is logged.
                LOG.error(
                        "The detector {} failed with {} at {}",
                        spec.kind(),
                        e.getClass().getSimpleName(),
                        Stream.of(e.getStackTrace())
                                .filter(frame -> frame.getClassName().startsWith("io.mongowatch"))
                                .limit(3)
                                .toList());
            }
            errors++;
            failedMillis = now;
            restart();
        }
    }

    long errors() {
        return errors;
    }

    boolean isBroken(long now) {
        return errors > 0 && now - failedMillis < BROKEN_MILLIS;
    }

    boolean isSettled(SourceAvailability sight, String shard, long now) {
        return !isBroken(now)
                && now - sight.readableSince(spec.needs(), shard, now)
                        >= spec.warmup().toMillis();
    }

    /** The verdict of a detector that is running, whether or not it has findings. */
    CheckStatus sight(Map<Source, CheckStatus> sources, SourceAvailability sight, long now) {
        List<CheckStatus> needed = Stream.concat(Stream.of(Source.TOPOLOGY), spec.needs().stream())
                .map(source -> requireNonNull(sources.get(source)))
                .toList();
        for (CheckStatus.State state : List.of(CheckStatus.State.NOT_APPLICABLE, CheckStatus.State.BLIND)) {
            Optional<CheckStatus> lacking =
                    needed.stream().filter(source -> source.state() == state).findFirst();
            if (lacking.isPresent()) {
                return new CheckStatus(
                        spec.kind(),
                        state,
                        (state == CheckStatus.State.BLIND ? lacking.get().name() + ": " : "")
                                + lacking.get().reason());
            }
        }
        if (isBroken(now)) {
            return new CheckStatus(spec.kind(), CheckStatus.State.BLIND, "the detector failed; see the log");
        }
        return isSettled(sight, "", now)
                ? new CheckStatus(
                        spec.kind(),
                        CheckStatus.State.FINE,
                        needed.stream()
                                .map(CheckStatus::reason)
                                .filter(note -> !note.isEmpty())
                                .distinct()
                                .collect(joining("; ")))
                : new CheckStatus(spec.kind(), CheckStatus.State.WARMING, "warming up");
    }
}
