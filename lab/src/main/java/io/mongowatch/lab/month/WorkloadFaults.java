package io.mongowatch.lab.month;

import static io.mongowatch.lab.month.Days.HOUR;
import static io.mongowatch.lab.month.Days.MINUTE;
import static io.mongowatch.lab.month.Days.SECOND;
import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.PER_SECOND;

import io.mongowatch.model.Key;
import io.mongowatch.model.operation.Shape;
import java.util.List;
import java.util.Set;

/** The faults in how applications read and write. */
final class WorkloadFaults {
    private final Plan plan;
    private final World world;
    private final Schedule schedule;
    private final CollectionState boards;

    WorkloadFaults(Plan plan) {
        this.plan = plan;
        world = plan.world;
        schedule = plan.schedule;
        boards = plan.routine.boards;
    }

    List<Runnable> all() {
        return List.of(
                () -> droppedIndex(Shape.Verb.FIND, "query_scan"),
                () -> droppedIndex(Shape.Verb.UPDATE, "write_scan"),
                this::sharedCounter,
                this::busyLargeDocument,
                this::oplogFlood);
    }

    private void droppedIndex(Shape.Verb verb, String kind) {
        CollectionState contacts = plan.upkeep.contacts;
        Plan.Span span = plan.reserveSpan(30 * MINUTE, 90 * MINUTE);
        double perSecond = plan.scale(2, 6);
        new Scan(contacts, verb, "crm", span, perSecond).addTo(schedule, world);
        plan.record(
                "each " + verb.word() + " by email scans, at " + PER_SECOND.format(perSecond), kind, contacts, span);
    }

    private void sharedCounter() {
        Plan.Span span = plan.reserveSpan(25 * MINUTE, 45 * MINUTE);
        double perSecond = plan.scale(20, 100);
        double conflictsEach = plan.scale(30, 80);
        updateOneDocument(span, Keys.of(-200), perSecond);
        schedule.during(
                span, (from, to) -> boards.conflicts += conflictsEach * perSecond * (double) (to - from) / 1000);
        schedule.watch(span, 10 * SECOND);
        plan.record("every request increments one counter", "hot_document", boards, span);
    }

    private void busyLargeDocument() {
        Plan.Span span = apartFromFloods(40 * MINUTE, 2 * HOUR);
        Key key = Keys.of(-300);
        double bytes = plan.scale(4e6, 7e6);
        double perSecond = plan.scale(20, 50);
        schedule.at(span.from(), () -> boards.resize(key, "cards", bytes));
        updateOneDocument(span, key, perSecond);
        schedule.watch(span, 20 * SECOND);
        recordOnShard(
                "a document of " + BYTES.format(bytes) + " is updated " + PER_SECOND.format(perSecond),
                "history_store_growth",
                span);
    }

    private void updateOneDocument(Plan.Span span, Key key, double perSecond) {
        schedule.during(
                span,
                new Traffic(
                        world,
                        boards,
                        Change.set("views", 8),
                        at -> perSecond,
                        new Traffic.Target(0, () -> key, SECOND)));
    }

    /** No write is large enough to be a fault by itself. */
    private void oplogFlood() {
        Plan.Span span = apartFromFloods(90 * MINUTE, 3 * HOUR);
        double perSecond = plan.scale(150, 400);
        schedule.during(span, new Traffic(world, boards, Change.replace(20_000), at -> perSecond, null));
        recordOnShard("documents are saved whole at " + PER_SECOND.format(perSecond), "oplog_window", span);
    }

    /** What another fault has done to the oplog and the history store takes a while to wear off. */
    private Plan.Span apartFromFloods(long leastMillis, long mostMillis) {
        Plan.Span reserved = plan.reserveSpan(leastMillis + 4 * HOUR, mostMillis + 4 * HOUR);
        return new Plan.Span(reserved.from() + 2 * HOUR, reserved.until() - 2 * HOUR);
    }

    private void recordOnShard(String description, String kind, Plan.Span span) {
        plan.faults.add(new Fault(
                description,
                Set.of(kind),
                null,
                Set.of(boards.parts.get(0).shard.name),
                span.from(),
                span.until(),
                Set.of()));
    }
}
