package io.mongowatch.engine;

import static io.mongowatch.model.Unit.SECONDS;
import static java.util.stream.Collectors.joining;

import io.mongowatch.finding.Finding;
import io.mongowatch.model.ClusterEvent;
import io.mongowatch.model.Measurements;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.collection.CollectionHour;
import io.mongowatch.model.write.Gap;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import java.util.stream.Stream;

/** Collects what the history is to keep, until it is taken. */
final class Journal {
    /** A watcher that has not judged for this long was away. */
    private static final long GAP_MILLIS = 120_000;

    private final EngineContext context;
    private final List<Finding> ended = new ArrayList<>();
    private final List<ClusterEvent> events = new ArrayList<>();
    private final ClusterEvents changes;
    private final HourlyFigures hours;
    private Records untaken = Records.NONE;
    private Watch watch = Watch.NONE;

    /** When the cluster was last watched before this run, on the agent's clock. */
    private long earlierRunMillis;

    /** The last round as the watcher, on the agent's clock; empty before the first since a start or a change of role. */
    private OptionalLong roundMillis = OptionalLong.empty();

    Journal(EngineContext context) {
        this.context = context;
        changes = new ClusterEvents(context, event -> events.add(event.shifted(context.wallAheadMillis())));
        hours = new HourlyFigures(context);
    }

    void restore(Watch saved) {
        watch = saved;
        earlierRunMillis = saved.lastMillis() - context.wallAheadMillis();
    }

    void restoreHours(List<CollectionHour> saved) {
        hours.restore(saved);
    }

    void roleChanged() {
        changes.roleChanged();
    }

    void export(Measurements metrics) {
        hours.export(metrics);
    }

    OptionalDouble growthBytesPerDay(Namespace namespace) {
        return hours.growthBytesPerDay(namespace);
    }

    Watch watch() {
        return watch;
    }

    void ended(Finding finding) {
        ended.add(finding);
    }

    void lookedBack(PastReport past) {
        events.add(new ClusterEvent(
                past.reachedByAll().toEpochMilli(),
                OptionalLong.of(past.until().toEpochMilli()),
                ClusterEvent.Kind.LOOK_BACK,
                null,
                "",
                Stream.concat(Stream.of(past.summary()), past.notes().stream()).collect(joining(" "))));
    }

    void observe(Observation observation) {
        changes.observe(observation, earlierRunMillis);
        hours.observe(observation);
        if (observation instanceof Gap gap) {
            events.add(new ClusterEvent(
                    context.clock().wallMillis(),
                    OptionalLong.empty(),
                    ClusterEvent.Kind.GAP,
                    null,
                    gap.shard(),
                    "Some writes were not read: " + gap.reason().label().replace('_', ' ') + "."));
        }
    }

    /** Ends a round. Time counts as watched if this agent is the watcher and reaches the database. */
    void endRound(boolean watching) {
        if (watching) {
            countWatched();
        } else {
            roundMillis = OptionalLong.empty();
        }
        untaken = untaken.and(new Records(List.copyOf(ended), List.copyOf(events), List.of()));
        ended.clear();
        events.clear();
    }

    private void countWatched() {
        long now = context.clock().millis();
        long wall = context.clock().wallMillis();
        boolean unbroken = roundMillis.isPresent() && now - roundMillis.getAsLong() < GAP_MILLIS;
        if (!unbroken && watch.lastMillis() > 0 && wall > watch.lastMillis()) {
            events.add(new ClusterEvent(
                    watch.lastMillis(),
                    OptionalLong.of(wall),
                    ClusterEvent.Kind.GAP,
                    null,
                    "",
                    "This agent did not watch for " + SECONDS.format((wall - watch.lastMillis()) / 1000.0) + "."));
        }
        watch = new Watch(watch.seconds() + (unbroken ? (now - roundMillis.getAsLong()) / 1000.0 : 0), wall);
        roundMillis = OptionalLong.of(now);
    }

    Records take() {
        Records taken = untaken.and(new Records(List.of(), List.of(), hours.takeChanged()));
        untaken = Records.NONE;
        return taken;
    }
}
