package io.mongowatch.lab.month;

import io.mongowatch.model.Unit;
import java.util.List;
import java.util.Set;

/** The faults that a member's load shows. Their times are drawn last, and move nothing else in a month. */
final class LoadFaults {
    private final Plan plan;
    private final Schedule schedule;

    LoadFaults(Plan plan) {
        this.plan = plan;
        schedule = plan.schedule;
    }

    void plant() {
        plan.plantMost(List.of(this::scans, this::retries, this::leak, this::worsePlan));
    }

    private void scans() {
        ShardState shard = plan.anyShard();
        double scanners = Math.rint(plan.scale(10, 80));
        Plan.Span span = record("a release scans on " + (int) scanners + " threads", "slowdown", shard);
        schedule.at(span.from(), () -> shard.scanners = scanners);
        schedule.at(span.until(), () -> shard.scanners = 0);
    }

    private void retries() {
        ShardState shard = plan.anyShard();
        double perSecond = plan.scale(100, 2000);
        Plan.Span span = record("an insert is retried at " + Unit.PER_SECOND.format(perSecond), "retry_loop", shard);
        schedule.at(span.from(), () -> shard.failuresPerSecond = perSecond);
        schedule.at(span.until(), () -> shard.failuresPerSecond = 0);
    }

    private void leak() {
        ShardState shard = plan.anyShard();
        double perSecond = plan.scale(4, 40);
        Plan.Span span = record("cursors leak at " + Unit.PER_SECOND.format(perSecond), "cursor_leak", shard);
        schedule.during(span, (from, to) -> shard.leakedCursors += perSecond * (double) (to - from) / 1000);
        schedule.at(span.until(), () -> shard.leakedCursors = 0);
    }

    private void worsePlan() {
        CollectionState contacts = plan.upkeep.contacts;
        ShardState shard = contacts.parts.get(0).shard;
        double factor = Math.rint(plan.scale(5, 50));
        Plan.Span span = plan.reserveSpan(20 * Days.MINUTE, 50 * Days.MINUTE);
        schedule.watch(span, 10 * Days.SECOND);
        schedule.at(span.from(), () -> shard.planFactor = factor);
        schedule.at(span.until(), () -> shard.planFactor = 1);
        plan.record(
                "a search takes a plan that is " + (int) factor + " times as costly",
                "plan_regression",
                contacts,
                span,
                "slowdown");
    }

    private Plan.Span record(String description, String kind, ShardState shard) {
        Plan.Span span = plan.reserveSpan(20 * Days.MINUTE, 50 * Days.MINUTE);
        schedule.watch(span, 10 * Days.SECOND);
        plan.faults.add(
                new Fault(description, Set.of(kind), null, Set.of(shard.name), span.from(), span.until(), Set.of()));
        return span;
    }
}
