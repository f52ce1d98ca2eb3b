package io.mongowatch.offline;

import static java.util.Objects.requireNonNull;

import io.mongowatch.model.load.Activity;
import io.mongowatch.model.load.LoadSample;
import io.mongowatch.model.load.MemberWork;
import io.mongowatch.model.load.Timing;
import io.mongowatch.model.load.Traffic;
import io.mongowatch.model.load.Vital;
import io.mongowatch.model.load.Wait;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.Runs;
import io.mongowatch.parse.load.WaitCounters;
import io.mongowatch.parse.log.LoggedRun;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Makes of one member's slow operations the samples that an agent would have taken between two readings of its
 * counters. The time that the counters have beyond that becomes the work that the log does not show.
 */
final class LoggedLoad {
    private static final int MAX_SAMPLES = 5;
    private static final List<Wait> QUEUES = List.of(Wait.LOCK, Wait.TICKETS, Wait.FLOW_CONTROL);

    /** Two counts of what was examined agree if neither is this many times the other. */
    private static final double AGREEMENT = 1.5;

    /** The part of each run that lies between the readings. */
    private final Map<LoggedRun.Runner, Work> running = new HashMap<>();

    /** The whole of each run that has ended there, which is when the counters take it. */
    private final Map<LoggedRun.Runner, Work> ended = new HashMap<>();

    /** The time of runs that were logged just before the last reading, and that it had not counted yet. */
    private final Map<Traffic, Double> early = new HashMap<>();

    private static final class Work {
        final Map<Wait, Double> seconds = new EnumMap<>(Wait.class);
        Runs runs = Runs.NONE;

        Work add(Map<Wait, Double> waits, Runs more, double share) {
            waits.forEach((wait, time) -> seconds.merge(wait, share * time, Double::sum));
            runs = runs.plus(more.times(share));
            return this;
        }

        double of(Wait wait) {
            return seconds.getOrDefault(wait, 0.0);
        }

        /** The time that belongs to a traffic. */
        double of(Traffic traffic) {
            return traffic.isForDurability()
                    ? of(Wait.WRITE_CONCERN)
                    : seconds.values().stream().mapToDouble(time -> time).sum() - of(Wait.WRITE_CONCERN);
        }
    }

    /** Takes a row in each step in which its runs were under way. */
    void add(RunLog.Row row, long stepMillis) {
        row.runner().ifPresent(runner -> {
            running.computeIfAbsent(runner, unused -> new Work()).add(row.waits(), row.runs(), 1.0 / row.steps());
            if (stepMillis == row.lastMillis()) {
                ended.computeIfAbsent(runner, unused -> new Work()).add(row.waits(), row.runs(), 1);
            }
        });
    }

    void clear() {
        running.clear();
        ended.clear();
    }

    private static Work sum(Map<LoggedRun.Runner, Work> works, Traffic traffic) {
        Work sum = new Work();
        works.forEach((runner, work) -> sum.add(work.seconds, work.runs, traffic.includes(runner.activity()) ? 1 : 0));
        return sum;
    }

    /**
     * The counters as the rules want them: the writes without their wait for other members, and the time of a long run
     * where it was spent.
     */
    Map<Traffic, Timing> traffic(Map<Traffic, Timing> counted) {
        Map<Traffic, Timing> traffic = new HashMap<>(counted);
        double commits = counted.getOrDefault(Traffic.COMMITS, Timing.NONE).seconds();
        for (Traffic which : List.of(Traffic.READS, Traffic.WRITES, Traffic.COMMITS)) {
            Timing all = counted.getOrDefault(which, Timing.NONE);
            double left = all.seconds() - sum(ended, which).of(which) - (which.equals(Traffic.WRITES) ? commits : 0);
            double rest = Math.max(0, left - early.getOrDefault(which, 0.0));
            early.put(which, Math.max(0, -left));
            traffic.replace(
                    which, new Timing(all.count(), rest + sum(running, which).of(which)));
        }
        return traffic;
    }

    List<LoadSample> samples(MemberWork work, Sample before, Sample now) {
        double span = work.seconds();
        Work reads = unlogged(work, Traffic.READS, before.reads(), now.reads());
        Work writes = unlogged(work, Traffic.WRITES, before.writes(), now.writes());
        Timing commits = work.traffic().getOrDefault(Traffic.COMMITS, Timing.NONE);
        double committing =
                Math.max(0, commits.seconds() - sum(running, Traffic.COMMITS).of(Traffic.COMMITS));
        writes.add(Map.of(Wait.WRITE_CONCERN, committing), new Runs(0, committing, 0, 0, 0), 1);
        Work others = withoutQuickerScans(reads, work);
        List<LoadSample.Sighting> active = new ArrayList<>();
        running.forEach((runner, done) -> see(active, runner.activity(), runner.plan(), done, span));
        see(active, Activity.UNLOGGED_READS, Plan.UNKNOWN, others, span);
        see(active, Activity.UNLOGGED_WRITES, Plan.UNKNOWN, writes, span);
        int count = (int) Math.max(1, Math.min(MAX_SAMPLES, Math.round(span)));
        return IntStream.range(0, count)
                .mapToObj(i -> new LoadSample(
                        work.atMillis(), work.subject(), span / count, active, holders((i + 0.5) * span / count)))
                .toList();
    }

    private Work unlogged(MemberWork work, Traffic traffic, WaitCounters before, WaitCounters now) {
        Work logged = sum(ended, traffic);
        Timing all = work.traffic().getOrDefault(traffic, Timing.NONE);
        Map<Wait, Double> waits = new EnumMap<>(Wait.class);
        QUEUES.forEach(wait -> waits.put(wait, Math.max(0, now.secondsSince(before, wait) - logged.of(wait))));
        // A wait is counted only when it ends, and before 7.0 that for a ticket not at all.
        double counted = QUEUES.stream()
                .mapToDouble(wait -> now.secondsSince(before, wait))
                .sum();
        double stuck = Math.max(0, Math.min(before.queued(), now.queued()) * work.seconds() - counted);
        waits.merge(work.isShortOfTickets() ? Wait.TICKETS : Wait.LOCK, stuck, Double::sum);
        double waited = waits.values().stream().mapToDouble(each -> each).sum();
        double seconds = Math.max(waited, all.seconds() - sum(running, traffic).of(traffic));
        waits.put(Wait.RUNNING, seconds - waited);
        return new Work()
                .add(waits, new Runs(Math.max(1, all.count() - logged.runs.executions()), seconds, 0, 0, 0), 1);
    }

    /**
     * The log may have only the slowest runs of a scan. If the other scans that were counted examined as much as those,
     * they are taken for its quicker runs, and given the mean time of the reads that were not logged.
     */
    private Work withoutQuickerScans(Work reads, MemberWork work) {
        List<Map.Entry<LoggedRun.Runner, Work>> scanners = ended.entrySet().stream()
                .filter(each -> each.getKey().plan().kind() == Plan.Kind.COLLECTION_SCAN
                        && each.getValue().runs.executions() > 0)
                .toList();
        if (scanners.size() != 1 || !scanners.get(0).getKey().activity().kind().reads()) {
            return reads;
        }
        Runs logged = scanners.get(0).getValue().runs;
        double scans = work.vitals().getOrDefault(Vital.COLLECTION_SCANS, 0.0) - logged.executions();
        double examined = work.vitals().getOrDefault(Vital.DOCUMENTS_EXAMINED, 0.0)
                - ended.values().stream()
                        .mapToDouble(each -> each.runs.documents())
                        .sum();
        double ratio = examined / (scans * logged.documents() / logged.executions());
        double share = scans > 0 && ratio < AGREEMENT && ratio > 1 / AGREEMENT
                ? Math.min(1, scans / reads.runs.executions())
                : 0;
        requireNonNull(running.get(scanners.get(0).getKey())).add(reads.seconds, reads.runs, share);
        return new Work().add(reads.seconds, reads.runs, 1 - share);
    }

    private List<LoadSample.Holder> holders(double leastSeconds) {
        return running.entrySet().stream()
                .filter(each -> each.getValue().runs.seconds() >= leastSeconds)
                .flatMap(each ->
                        each
                                .getKey()
                                .hold()
                                .map(hold -> new LoadSample.Holder(each.getKey().activity(), hold))
                                .stream())
                .toList();
    }

    /** A sample meets a run half way. */
    private static void see(List<LoadSample.Sighting> active, Activity activity, Plan plan, Work work, double span) {
        double runSeconds = work.runs.executions() > 0 ? work.runs.seconds() / work.runs.executions() : span;
        work.seconds.forEach((wait, seconds) -> {
            if (seconds > 0) {
                active.add(
                        new LoadSample.Sighting(activity, wait, plan, seconds / span, seconds / span * runSeconds / 2));
            }
        });
    }
}
