package io.mongowatch.output.alert;

import io.netty.handler.codec.DateFormatter;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * The time at one Alertmanager, from the Date header of its replies. It ends an alert by its own clock, so one that is
 * stamped by a clock a few minutes behind would arrive resolved. Between replies the time follows the monotonic clock.
 */
final class AlertmanagerClock {
    /** The header gives whole seconds, and a request may take several. */
    private static final long TOLERANCE_MILLIS = 10_000;

    private OptionalLong aheadOfMonotonicMillis = OptionalLong.empty();

    /** What to add to the agent's wall time. It is zero while the clocks agree, and until a reply has told the time. */
    Duration skew(Instant wallTime, long monotonicMillis) {
        long ownMillis = wallTime.toEpochMilli() - monotonicMillis;
        long skewMillis = aheadOfMonotonicMillis.orElse(ownMillis) - ownMillis;
        return Math.abs(skewMillis) > TOLERANCE_MILLIS ? Duration.ofMillis(skewMillis) : Duration.ZERO;
    }

    /**
     * Takes the reply to a request that was sent at these times, and returns whether that request's stamps were wrong.
     */
    boolean correct(@Nullable String dateHeader, Instant wallTime, long monotonicMillis) {
        Duration assumed = skew(wallTime, monotonicMillis);
        Optional.ofNullable(dateHeader)
                .map(DateFormatter::parseHttpDate)
                .ifPresent(date -> aheadOfMonotonicMillis =
                        OptionalLong.of(date.toInstant().toEpochMilli() - monotonicMillis));
        return skew(wallTime, monotonicMillis).minus(assumed).abs().toMillis() > 2 * TOLERANCE_MILLIS;
    }
}
