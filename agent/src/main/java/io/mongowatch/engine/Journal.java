package io.mongowatch.engine;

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
    private final EngineContext context;
    private final List<Finding> ended = new ArrayList<>();
    private final List<ClusterEvent> events = new ArrayList<>();
    private final ClusterEvents changes;
    private final HourlyFigures hours;
    private final WatchLog watch;
    private Records untaken = Records.NONE;

    /** When the cluster was last watched before this run, on the agent's clock. */
    private long earlierRunMillis;

    Journal(EngineContext context) {
        this.context = context;
        changes = new ClusterEvents(context, event -> events.add(event.shifted(context.wallAheadMillis())));
        hours = new HourlyFigures(context);
        watch = new WatchLog(context, events::add);
    }

    /** Takes how far the clock that the times were saved by is ahead of the agent's. */
    void restore(Watch saved, long aheadMillis) {
        watch.restore(saved, aheadMillis);
        earlierRunMillis = saved.lastMillis() - aheadMillis;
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

    WatchLog watch() {
        return watch;
    }

    void ended(Finding finding) {
        ended.add(finding);
    }

    void lookedBack(PastReport past) {
        watch.lookedBackTo(past.reachedByAll());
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

    void endRound(WatchLog.Sight sight) {
        watch.endRound(sight);
        untaken = untaken.and(new Records(List.copyOf(ended), List.copyOf(events), List.of()));
        ended.clear();
        events.clear();
    }

    Records take() {
        Records taken =
                untaken.and(new Records(List.of(), watch.openOutage().stream().toList(), hours.takeChanged()));
        untaken = Records.NONE;
        return taken;
    }
}
