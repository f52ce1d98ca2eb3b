package io.mongowatch.engine.lifecycle;

import static java.util.stream.Collectors.joining;

import io.mongowatch.engine.EngineContext;
import io.mongowatch.engine.view.HourlyFigures;
import io.mongowatch.finding.Finding;
import io.mongowatch.ledger.query.QueryLedger;
import io.mongowatch.model.ClusterEvent;
import io.mongowatch.model.Observation;
import io.mongowatch.model.write.Gap;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Stream;

/** Collects what the history is to keep, until it is taken. */
public final class Journal {
    private final EngineContext context;
    private final List<Finding> ended = new ArrayList<>();
    private final List<ClusterEvent> events = new ArrayList<>();
    private final ClusterEvents changes;
    private final IndexOutcomes outcomes = new IndexOutcomes();
    private final HourlyFigures hours;
    private final WatchLog watch;
    private Records untaken = Records.NONE;

    /** When the cluster was last watched before this run, on the agent's clock. */
    private long earlierRunMillis;

    public Journal(EngineContext context) {
        this.context = context;
        changes = new ClusterEvents(context, event -> events.add(event.shifted(context.wallAheadMillis())));
        hours = new HourlyFigures(context);
        watch = new WatchLog(context, events::add);
    }

    /** Takes how far the clock that the times were saved by is ahead of the agent's. */
    public void restore(Watch saved, long aheadMillis) {
        watch.restore(saved, aheadMillis);
        earlierRunMillis = saved.lastMillis() - aheadMillis;
    }

    public void roleChanged() {
        changes.roleChanged();
    }

    public HourlyFigures hours() {
        return hours;
    }

    public WatchLog watch() {
        return watch;
    }

    public void ended(Finding finding) {
        ended.add(finding);
    }

    public void lookedBack(PastReport past) {
        watch.lookedBackTo(past.reachedByAll());
        events.add(ClusterEvent.lasting(
                past.reachedByAll().toEpochMilli(),
                past.until().toEpochMilli(),
                ClusterEvent.Kind.LOOK_BACK,
                Stream.concat(Stream.of(past.summary()), past.notes().stream()).collect(joining(" "))));
    }

    public void observe(Observation observation) {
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

    public void compareIndexes(QueryLedger queries) {
        outcomes.take(queries, context.clock().millis())
                .forEach(event -> events.add(event.shifted(context.wallAheadMillis())));
    }

    public void endRound(WatchLog.Sight sight) {
        watch.endRound(sight);
        untaken = untaken.and(new Records(List.copyOf(ended), List.copyOf(events), List.of()));
        ended.clear();
        events.clear();
    }

    public Records take() {
        Records taken =
                untaken.and(new Records(List.of(), watch.openOutage().stream().toList(), hours.takeChanged()));
        untaken = Records.NONE;
        return taken;
    }
}
