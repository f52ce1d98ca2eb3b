package io.mongowatch.engine.alerting;

import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_KEY;
import static io.mongowatch.finding.EvidenceKeys.SECONDS_TO_LIMIT;
import static io.mongowatch.finding.EvidenceKeys.SIZE_BYTES;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Evidence;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Severity;
import io.mongowatch.model.Unit;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;

/**
 * How bad a finding is, by every measure in which it can get worse. Size alone will not do: a document cannot pass
 * 16 MiB nor a share 100%, and a full disk has no size at all.
 *
 * @param room what is left before a limit, in the finding's own unit
 * @param secondsLeft until its deadline
 */
public record Gravity(
        Severity severity, OptionalDouble size, OptionalDouble room, OptionalDouble secondsLeft, Failure failure) {
    private static final double LARGER_FACTOR = 1.5;
    private static final double NEARER_FACTOR = 4;

    /** A deadline where there was none is news only if it is this near. A forecast takes a while to appear. */
    private static final double NEAR_SECONDS = 86_400;

    /** A sampled share wavers by about this much, so less room than this counts as this much. */
    private static final double LEAST_SHARE_LEFT = 0.05;

    /** The evidence that is itself what is left. */
    private static final List<String> ROOMS = List.of("free_bytes", "window_seconds", "measurements_per_bucket");

    /** How far it has come toward hurting users. The names are part of the stored format. */
    public enum Failure {
        NONE,
        AT_LIMIT,
        REFUSING
    }

    public static Gravity of(Diagnosis diagnosis, DetectorSpec spec) {
        OptionalDouble size = spec.sizeOf(diagnosis);
        return new Gravity(
                diagnosis.severity(),
                size,
                room(diagnosis, spec, size),
                amount(diagnosis, SECONDS_TO_LIMIT.name()),
                failureOf(diagnosis));
    }

    public static Failure failureOf(Diagnosis diagnosis) {
        if (diagnosis.evidence().keySet().stream()
                .anyMatch(name ->
                        name.startsWith("refused_") && amount(diagnosis, name).orElse(0) > 0)) {
            return Failure.REFUSING;
        }
        return diagnosis.get(SECONDS_TO_LIMIT).orElse(1.0) <= 0 ? Failure.AT_LIMIT : Failure.NONE;
    }

    private static OptionalDouble room(Diagnosis diagnosis, DetectorSpec spec, OptionalDouble size) {
        OptionalDouble bytes = amount(diagnosis, SIZE_BYTES.name());
        if (diagnosis.has(DOCUMENT_KEY) && bytes.isPresent()) {
            return OptionalDouble.of(Math.max(0, DocumentId.LIMIT_BYTES - bytes.getAsDouble()));
        }
        if (size.isPresent() && spec.sizeUnit().equals(Optional.of(Unit.RATIO))) {
            return OptionalDouble.of(Math.max(LEAST_SHARE_LEFT, 1 - size.getAsDouble()));
        }
        OptionalDouble limit = amount(diagnosis, "limit");
        if (size.isPresent() && limit.orElse(0) > 0) {
            return OptionalDouble.of(Math.max(LEAST_SHARE_LEFT, 1 - size.getAsDouble() / limit.getAsDouble()));
        }
        return ROOMS.stream()
                .flatMapToDouble(name -> amount(diagnosis, name).stream())
                .findFirst();
    }

    private static OptionalDouble amount(Diagnosis diagnosis, String name) {
        return diagnosis.evidence().get(name) instanceof Evidence.Amount amount
                ? OptionalDouble.of(amount.value())
                : OptionalDouble.empty();
    }

    /** In words, how it has begun to fail since it was accepted; empty if it has not. */
    Optional<String> failsBeyond(Gravity accepted) {
        if (failure.compareTo(accepted.failure) <= 0) {
            return Optional.empty();
        }
        return Optional.of(failure == Failure.REFUSING ? "the server now refuses work" : "it has reached its limit");
    }

    /** In words, how it is worse than what was accepted; empty if it is not. */
    Optional<String> worseThan(Gravity accepted) {
        return failsBeyond(accepted).or(() -> Optional.of(growth(accepted)).filter(words -> !words.isEmpty()));
    }

    private String growth(Gravity accepted) {
        if (severity.compareTo(accepted.severity) < 0) {
            return "it has risen from " + accepted.severity.label() + " to " + severity.label();
        }
        if (accepted.size.orElse(0) > 0 && size.orElse(0) >= LARGER_FACTOR * accepted.size.getAsDouble()) {
            return "it has grown by half or more";
        }
        if (accepted.room.orElse(0) > 0 && room.isPresent() && room.getAsDouble() <= accepted.room.getAsDouble() / 2) {
            return "half of the room that was left is gone";
        }
        double near =
                accepted.secondsLeft.isPresent() ? accepted.secondsLeft.getAsDouble() / NEARER_FACTOR : NEAR_SECONDS;
        return secondsLeft.orElse(near) < near ? "its deadline is much nearer" : "";
    }

    /** A measure that was not known when it was accepted counts from its first reading. */
    Gravity completedBy(Gravity later) {
        return new Gravity(
                severity,
                size.orElse(0) > 0 ? size : later.size,
                room.isPresent() ? room : later.room,
                secondsLeft.isPresent() ? secondsLeft : later.secondsLeft,
                failure);
    }

    Gravity withFailure(Failure changed) {
        return new Gravity(severity, size, room, secondsLeft, changed);
    }
}
