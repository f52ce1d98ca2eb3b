package io.mongowatch.engine.lifecycle;

import static io.mongowatch.model.Unit.SECONDS;

import io.mongowatch.engine.EngineContext;
import io.mongowatch.model.ClusterEvent;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;

/** Keeps apart the times that the agent watched, those in which it was away, and those in which the database was. */
public final class WatchLog {
    /** A watcher that has not judged for this long was away. */
    private static final long GAP_MILLIS = 120_000;

    /** One look back serves for two absences this close together. */
    private static final long JOINED_MILLIS = 120_000;

    private static final int MAX_UNREAD = 20;

    /** The history keeps nothing older, so it cannot say that such a time was quiet. */
    private static final long KEPT_MILLIS = Duration.ofDays(35).toMillis();

    private final EngineContext context;
    private final Consumer<ClusterEvent> sink;
    private double seconds;

    /** These two are on the wall clock, and zero until something has been watched. */
    private long lastMillis;

    private long sinceMillis;

    /** On the agent's clock, as are the next two. */
    private final List<Watch.Span> unread = new ArrayList<>();

    /** The last round on duty; empty before the first since a start or a change of role. */
    private OptionalLong roundMillis = OptionalLong.empty();

    private long outageMillis;

    /** When the present outage began, on the wall clock. It is the event's key, so it must not follow a step. */
    private OptionalLong outageSince = OptionalLong.empty();

    /** What the agent did in a round. */
    public enum Sight {
        WATCHING,
        /** It would have watched, but the database did not answer. */
        OUTAGE,
        /** It is starting, standing by, or locked out. */
        AWAY
    }

    /** The events that it passes on have their times on the wall clock. */
    WatchLog(EngineContext context, Consumer<ClusterEvent> sink) {
        this.context = context;
        this.sink = sink;
    }

    /** Takes how far the clock that the times were saved by is ahead of the agent's. */
    void restore(Watch saved, long aheadMillis) {
        seconds = saved.seconds();
        lastMillis = saved.lastMillis();
        sinceMillis = saved.sinceMillis() > 0 || lastMillis == 0
                ? saved.sinceMillis()
                : Math.max(1, lastMillis - Math.round(1000 * seconds));
        saved.unread().forEach(span -> unread.add(span.shifted(-aheadMillis)));
    }

    public Watch watch() {
        long ahead = context.wallAheadMillis();
        return new Watch(
                seconds,
                lastMillis,
                sinceMillis,
                unread.stream().map(span -> span.shifted(ahead)).toList());
    }

    public double seconds() {
        return seconds;
    }

    /** From when on the history knows what happened, gaps apart. */
    public Optional<Instant> since() {
        long wall = context.clock().wallMillis();
        long first = Math.min(sinceMillis, wall - Math.round(1000 * seconds));
        return sinceMillis == 0
                ? Optional.empty()
                : Optional.of(Instant.ofEpochSecond(Math.max(first, wall - KEPT_MILLIS) / 1000));
    }

    void endRound(Sight sight) {
        long now = context.clock().millis();
        long wall = context.clock().wallMillis();
        boolean unbroken = roundMillis.isPresent() && now - roundMillis.getAsLong() < GAP_MILLIS;
        if (outageSince.isPresent() && (sight != Sight.OUTAGE || !unbroken)) {
            boolean answered = unbroken && context.availability().isUp();
            sink.accept(outage(answered ? now : roundMillis.orElse(now), answered));
            outageSince = OptionalLong.empty();
        }
        if (sight == Sight.AWAY) {
            roundMillis = OptionalLong.empty();
            return;
        }
        if (!unbroken) {
            returned(now, wall);
        }
        if (sight == Sight.OUTAGE && outageSince.isEmpty()) {
            // A frozen database is given up on only some seconds after its last answer.
            outageMillis = unbroken ? context.availability().lastAnswerMillis().orElse(now) : now;
            outageSince = OptionalLong.of(wall - (now - outageMillis));
        }
        seconds += unbroken && sight == Sight.WATCHING ? (now - roundMillis.getAsLong()) / 1000.0 : 0;
        sinceMillis = sinceMillis == 0 ? wall : sinceMillis;
        lastMillis = wall;
        roundMillis = OptionalLong.of(now);
    }

    private void returned(long now, long wall) {
        if (lastMillis > 0 && wall > lastMillis) {
            sink.accept(ClusterEvent.lasting(
                    lastMillis,
                    wall,
                    ClusterEvent.Kind.GAP,
                    "This agent did not watch for " + SECONDS.format((wall - lastMillis) / 1000.0) + "."));
        }
        long left = now - Math.max(0, wall - lastMillis);
        int last = unread.size() - 1;
        if (last >= 0 && left - unread.get(last).untilMillis() < JOINED_MILLIS) {
            left = Math.min(left, unread.remove(last).sinceMillis());
        }
        unread.add(new Watch.Span(left, now));
        if (unread.size() > MAX_UNREAD) {
            unread.remove(0);
        }
    }

    /** The outage that is going on, as far as it has come. A later record of it takes the place of this one. */
    Optional<ClusterEvent> openOutage() {
        return outageSince.isPresent() ? Optional.of(outage(roundMillis.orElseThrow(), false)) : Optional.empty();
    }

    private ClusterEvent outage(long untilMillis, boolean over) {
        long length = untilMillis - outageMillis;
        return ClusterEvent.lasting(
                outageSince.getAsLong(),
                outageSince.getAsLong() + length,
                ClusterEvent.Kind.OUTAGE,
                "The database did not answer for " + (over ? "" : "at least ")
                        + SECONDS.format(Math.max(1, Math.rint(length / 1000.0))) + ".");
    }

    /** On the agent's clock, oldest first. */
    public List<Watch.Span> unread() {
        return List.copyOf(unread);
    }

    public void settle(Watch.Span span) {
        unread.remove(span);
    }

    void lookedBackTo(Instant reached) {
        sinceMillis = sinceMillis == 0 ? reached.toEpochMilli() : Math.min(sinceMillis, reached.toEpochMilli());
    }
}
