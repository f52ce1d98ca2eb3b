package io.mongowatch.finding;

import static java.util.Objects.requireNonNullElse;

import io.mongowatch.model.Severity;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/**
 * One incident, from onset to outcome. A finding that fires again after it resolved is a new episode.
 *
 * @param startedAt the onset, as far as the detector can tell
 * @param lastSeenAt when the fault was last seen under way
 * @param activeSeconds for how long it has been under way, without its pauses
 * @param earlierSeconds the same for the episodes just before it, which count toward its alert
 * @param quietSince when it was first seen to pause or end; null while it is under way
 */
public record Episode(
        String id,
        Instant startedAt,
        Instant detectedAt,
        Instant lastSeenAt,
        Peak peak,
        double activeSeconds,
        double earlierSeconds,
        @Nullable Instant quietSince,
        @Nullable End end) {
    /** An end is as good as seen if the fault was seen under way this shortly before. */
    private static final Duration SEEN_WITHIN = Duration.ofSeconds(15);

    /**
     * The highest severity, and the greatest size for a kind of finding that has one. {@code at} is when either last
     * rose.
     */
    public record Peak(Severity severity, OptionalDouble size, Instant at) {
        Peak reaching(Peak now) {
            boolean graver = now.severity.compareTo(severity) < 0;
            boolean larger = now.size.orElse(0) > size.orElse(0);
            return graver || larger
                    ? new Peak(graver ? now.severity : severity, larger ? now.size : size, now.at)
                    : this;
        }
    }

    /** The finding stays listed for a while after the fault has ended, so it resolves later. */
    public record End(Instant endedAt, Instant resolvedAt, Outcome outcome) {}

    /** The episode of a finding that has just been detected, at the time of its first peak. */
    public static Episode begin(String findingId, Instant onset, Peak first, double earlierSeconds) {
        Instant now = first.at();
        return new Episode(
                findingId + "-" + Long.toString(now.getEpochSecond(), 36),
                onset,
                now,
                now,
                first,
                (double) Duration.between(onset, now).toSeconds(),
                earlierSeconds,
                null,
                null);
    }

    /** The fault is under way now. Unless it was seen to pause, it is taken to have been so since it was last seen. */
    public Episode active(Peak now, double secondsSinceSeen) {
        return new Episode(
                id,
                startedAt,
                detectedAt,
                notBeforeStart(now.at()),
                peak.reaching(now),
                activeSeconds + (quietSince == null ? secondsSinceSeen : 0),
                earlierSeconds,
                null,
                null);
    }

    /** The fault rests or is over. Its figures may still have risen, as the last of them came in. */
    public Episode quiet(Peak now) {
        return new Episode(
                id,
                startedAt,
                detectedAt,
                lastSeenAt,
                peak.reaching(now),
                activeSeconds,
                earlierSeconds,
                requireNonNullElse(quietSince, now.at()),
                null);
    }

    public Episode begunAt(Instant onset) {
        return new Episode(
                id,
                onset.isBefore(startedAt) ? onset : startedAt,
                detectedAt,
                lastSeenAt,
                peak,
                activeSeconds,
                earlierSeconds,
                quietSince,
                end);
    }

    public Episode ended(Outcome outcome, Instant now) {
        return new Episode(
                id,
                startedAt,
                detectedAt,
                lastSeenAt,
                peak,
                activeSeconds,
                earlierSeconds,
                quietSince,
                new End(notBeforeStart(requireNonNullElse(quietSince, now)), notBeforeStart(now), outcome));
    }

    /** If it ended while the agent was down or blind, the last moment at which it is known to have been under way. */
    public Optional<Instant> endedAfter() {
        boolean unseen = end != null
                && end.outcome().marksTheEnd()
                && quietSince != null
                && Duration.between(lastSeenAt, quietSince).compareTo(SEEN_WITHIN) > 0;
        return unseen ? Optional.of(lastSeenAt) : Optional.empty();
    }

    /** For a fault that was over before it was found, and is known to have lasted until then. */
    public Episode overSince(Instant time) {
        double seconds = (double) Duration.between(startedAt, time).toSeconds();
        return new Episode(id, startedAt, detectedAt, time, peak, seconds, earlierSeconds, time, null);
    }

    /** One of the stretches that it is cut into, counted from 0. The last has no {@code next}, and keeps its end. */
    public Episode part(int number, Instant from, @Nullable Instant next, Severity severity, double size) {
        Instant until = requireNonNullElse(next, lastSeenAt);
        return new Episode(
                number == 0 ? id : id + "-" + number,
                from,
                number == 0 ? detectedAt : from,
                until,
                new Peak(severity, OptionalDouble.of(size), until),
                (double) Duration.between(from, until).toSeconds(),
                0,
                next == null ? quietSince : next,
                next == null ? end : new End(next, next, Outcome.SUPERSEDED));
    }

    /** The wall clock may have been set back since the episode began. */
    private Instant notBeforeStart(Instant time) {
        return time.isBefore(startedAt) ? startedAt : time;
    }
}
