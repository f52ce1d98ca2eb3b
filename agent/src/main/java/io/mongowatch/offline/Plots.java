package io.mongowatch.offline;

import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Evidence;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Point;
import io.mongowatch.model.Unit;
import io.mongowatch.model.load.Activity;
import io.mongowatch.model.load.Timing;
import io.mongowatch.model.load.Traffic;
import io.mongowatch.model.load.Vital;
import io.mongowatch.model.load.Wait;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.member.ReplicaStatus;
import io.mongowatch.parse.load.Counters;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Draws from the files again the few figures that show an episode's cause. */
final class Plots {
    private static final int POINTS = 150;
    private static final int MAX_LINES = 6;
    private static final long LEAST_MARGIN_MILLIS = 90_000;
    private static final long LONG_RUN_MILLIS = 600_000;

    private final Collected collected;
    private final Period period;
    private final Period marked;
    private final long strideMillis;
    private final Map<Server, List<Stretch>> read = new HashMap<>();

    /** What a server did between two samples. */
    private record Stretch(Sample before, Sample now, Counters done) {
        double rate(Vital vital) {
            return done.vitals().getOrDefault(vital, Double.NaN) / done.uptimeSeconds();
        }

        double latency(Traffic traffic) {
            Timing timing = done.traffic().getOrDefault(traffic, Timing.NONE);
            return timing.seconds() / timing.count();
        }

        double waiting(Wait wait) {
            return (now.reads().secondsSince(before.reads(), wait)
                            + now.writes().secondsSince(before.writes(), wait))
                    / done.uptimeSeconds();
        }
    }

    private record Line(String name, ToDoubleFunction<Stretch> value) {}

    private record Figure(String title, Unit unit, List<Line> lines) {
        Figure(String title, Unit unit, Line... lines) {
            this(title, unit, List.of(lines));
        }
    }

    private static final Figure LATENCY = new Figure(
            "Mean latency",
            Unit.SECONDS,
            new Line("reads", each -> each.latency(Traffic.READS)),
            new Line("writes", each -> each.latency(Traffic.WRITES)));
    private static final Figure CPU = new Figure(
            "Cores in use",
            Unit.COUNT,
            new Line("by the host", each -> each.rate(Vital.HOST_BUSY)),
            new Line("by the server", each -> each.rate(Vital.PROCESS_CPU)));
    private static final Figure WORK = new Figure(
            "Documents",
            Unit.PER_SECOND,
            new Line("examined", each -> each.rate(Vital.DOCUMENTS_EXAMINED)),
            new Line("returned", each -> each.rate(Vital.DOCUMENTS_RETURNED)),
            new Line("written", each -> each.rate(Vital.DOCUMENTS_CHANGED) + each.rate(Vital.DOCUMENTS_INSERTED)));
    private static final Figure WAITS = new Figure(
            "Operations waiting",
            Unit.COUNT,
            new Line("for a ticket", each -> each.waiting(Wait.TICKETS)),
            new Line("for a lock", each -> each.waiting(Wait.LOCK)),
            new Line("for flow control", each -> each.waiting(Wait.FLOW_CONTROL)));
    private static final Figure CACHE = new Figure(
            "Read into the cache", Unit.BYTES_PER_SECOND, new Line("", each -> each.rate(Vital.CACHE_BYTES_READ)));
    private static final Figure DISK = new Figure(
            "Time of the disk",
            Unit.SECONDS,
            new Line("a sync", each -> each.latency(Traffic.SYNCS)),
            new Line("a page read", each -> each.rate(Vital.PAGE_READ_TIME) / each.rate(Vital.PAGE_READS)));
    private static final Figure COMMITS =
            new Figure("Wait for other members", Unit.SECONDS, new Line("", each -> each.latency(Traffic.COMMITS)));
    private static final Figure CONFLICTS =
            new Figure("Write conflicts", Unit.PER_SECOND, new Line("", each -> each.rate(Vital.WRITE_CONFLICTS)));
    private static final Figure ERRORS =
            new Figure("Errors", Unit.PER_SECOND, new Line("", each -> each.rate(Vital.ERRORS)));
    private static final Figure CURSORS = new Figure(
            "Idle cursors",
            Unit.COUNT,
            new Line("", each -> each.done().vitals().getOrDefault(Vital.IDLE_CURSORS, Double.NaN)));
    private static final Figure LAG = new Figure(
            "Lag of the slowest member",
            Unit.SECONDS,
            new Line(
                    "",
                    each -> each.now().set().map(ReplicaStatus::worstLagSeconds).orElse(Double.NaN)));
    private static final Figure OPLOG = new Figure(
            "Oplog window",
            Unit.SECONDS,
            new Line(
                    "",
                    each -> each.now()
                            .status()
                            .oplog()
                            .map(MemberStatus.Oplog::windowSeconds)
                            .orElse(Double.NaN)));
    private static final Figure HISTORY = new Figure(
            "History store",
            Unit.BYTES,
            new Line("", each -> each.now().status().historyStoreBytes().orElse(Double.NaN)));
    private static final Figure MEMORY = new Figure(
            "Memory",
            Unit.BYTES,
            new Line(
                    "resident",
                    each -> each.now().status().memory().residentBytes().orElse(Double.NaN)),
            new Line("cache", each -> each.now().status().memory().cacheBytes().orElse(Double.NaN)));
    private static final Figure CONNECTIONS = new Figure(
            "Connections",
            Unit.COUNT,
            new Line("", each -> each.now().status().memory().connections().orElse(Double.NaN)));

    private Plots(Collected collected, Period period, Period marked) {
        this.marked = marked;
        this.collected = collected;
        this.period = period;
        strideMillis = Period.stepEnd(period.millis() / POINTS);
    }

    /** Of the whole period. */
    static List<Plot> overview(Collected collected, Period period) {
        Plots plots = new Plots(collected, period, Period.NONE);
        List<Server> servers = plots.sampled().toList();
        return Stream.concat(
                        Stream.of(
                                        new Figure(
                                                "Mean latency of reads",
                                                Unit.SECONDS,
                                                LATENCY.lines().get(0)),
                                        new Figure(
                                                "Mean latency of writes",
                                                Unit.SECONDS,
                                                LATENCY.lines().get(1)))
                                .map(figure -> plots.across(figure, servers)),
                        Stream.of(plots.loggedTime(server -> true)))
                .filter(Plots::showsAnything)
                .toList();
    }

    static List<Plot> of(Finding episode, Collected collected, Period whole) {
        Period own = Postmortem.periodOf(episode);
        long margin = Math.max(LEAST_MARGIN_MILLIS, own.millis() / 2);
        Plots plots = new Plots(collected, own.widened(margin, margin).within(whole.widened(margin, 0)), own);
        Diagnosis said = episode.diagnosis();
        String member = said.get(EvidenceKeys.MEMBER).orElse("");
        List<Server> inSet = plots.sampled()
                .filter(server -> said.shard().isEmpty() || server.set.equals(said.shard()))
                .toList();
        List<Server> named = plots.sampled()
                .filter(server -> server.name.equals(member) && !said.kind().equals("replication_lag"))
                .toList();
        List<Server> servers = named.isEmpty() ? inSet : named;
        Stream<Plot> logged = Stream.of(said.kind())
                .filter(Set.of("slowdown", "plan_regression")::contains)
                .map(kind -> plots.loggedTime(servers::contains));
        return Stream.concat(figures(said).stream().map(figure -> plots.across(figure, servers)), logged)
                .filter(Plots::showsAnything)
                .toList();
    }

    private static List<Figure> figures(Diagnosis said) {
        Evidence bottleneck = said.evidence().get("bottleneck");
        return switch (bottleneck == null ? said.kind() : bottleneck.text()) {
            case "tickets", "lock" -> List.of(LATENCY, WAITS);
            case "cache" -> List.of(LATENCY, CACHE, WORK);
            case "disk" -> List.of(LATENCY, DISK);
            case "write_conflict" -> List.of(LATENCY, CONFLICTS);
            case "write_concern" -> List.of(COMMITS, LAG, WORK);
            case "flow_control" -> List.of(LATENCY, WAITS, LAG);
            case "replication_lag" -> List.of(LAG, WORK);
            case "oplog_window" -> List.of(OPLOG, WORK);
            case "history_store_growth" -> List.of(HISTORY, LAG);
            case "memory_pressure", "collection_sprawl" -> List.of(MEMORY, CONNECTIONS);
            case "connection_storm" -> List.of(CONNECTIONS, LATENCY);
            case "retry_loop" -> List.of(ERRORS);
            case "cursor_leak" -> List.of(CURSORS);
            default -> List.of(LATENCY, CPU, WORK);
        };
    }

    private static boolean showsAnything(Plot plot) {
        return !plot.lines().isEmpty();
    }

    private Stream<Server> sampled() {
        return collected.servers.all().stream()
                .filter(server -> !server.router && server.sampled().meets(period));
    }

    private Plot across(Figure figure, List<Server> servers) {
        Map<String, List<Point>> lines = new LinkedHashMap<>();
        for (Server server : servers) {
            for (Line line : figure.lines()) {
                String name = servers.size() == 1
                        ? line.name()
                        : server.name + (figure.lines().size() > 1 ? ", " + line.name() : "");
                lines.put(name, points(read.computeIfAbsent(server, this::stretches), line));
            }
        }
        return new Plot(
                figure.title() + (servers.size() == 1 ? " on " + servers.get(0).name : ""),
                figure.unit(),
                period,
                marked,
                highest(lines));
    }

    private List<Point> points(List<Stretch> stretches, Line line) {
        List<Point> points = new ArrayList<>();
        long drawnMillis = 0;
        for (Stretch stretch : stretches) {
            long at = stretch.now().atMillis();
            if (stretch.before().atMillis() != drawnMillis
                    || at - drawnMillis > 2 * strideMillis + MemberReplay.GAP_MILLIS) {
                points.add(new Point(at, Double.NaN));
            }
            points.add(new Point(at, line.value().applyAsDouble(stretch)));
            drawnMillis = at;
        }
        return points;
    }

    private List<Stretch> stretches(Server server) {
        List<Stretch> stretches = new ArrayList<>();
        Samples samples = new Samples(server, collected, period, strideMillis);
        for (Optional<Sample> before = samples.next(); before.isPresent(); before = samples.next()) {
            Sample earlier = before.get();
            samples.peek()
                    .filter(now -> now.follows(earlier))
                    .ifPresent(now -> stretches.add(
                            new Stretch(earlier, now, now.counters().since(earlier.counters()))));
        }
        return stretches;
    }

    /** How many slow operations each application had under way. */
    private Plot loggedTime(Predicate<Server> wanted) {
        int slots = (int) (period.millis() / strideMillis) + 1;
        Map<String, double[]> byApplication = new BoundedMap<>(1000);
        collected.runs.each(
                period.widened(LONG_RUN_MILLIS, 0),
                row -> row.runner()
                        .filter(runner -> wanted.test(row.server())
                                && !runner.routed()
                                && !runner.activity().shape().equals(Activity.TRANSACTION))
                        .ifPresent(runner -> {
                            double[] active = byApplication.computeIfAbsent(
                                    runner.activity().appName(), unused -> new double[slots]);
                            for (long step = Math.max(row.firstMillis(), period.fromMillis());
                                    step <= Math.min(row.lastMillis(), period.untilMillis());
                                    step += Period.STEP_MILLIS) {
                                active[(int) ((step - period.fromMillis()) / strideMillis)] +=
                                        1000 * row.runs().seconds() / row.steps() / strideMillis;
                            }
                        }));
        Map<String, List<Point>> lines = new TreeMap<>();
        byApplication.forEach((name, active) -> lines.put(
                name.isEmpty() ? "no name" : name,
                IntStream.range(0, slots)
                        .mapToObj(i -> new Point(period.fromMillis() + i * strideMillis, active[i]))
                        .toList()));
        return new Plot("Slow operations under way, by application", Unit.COUNT, period, marked, highest(lines));
    }

    /** The few that rise highest, in their own order. */
    private static Map<String, List<Point>> highest(Map<String, List<Point>> lines) {
        ToDoubleFunction<List<Point>> height = points -> points.stream()
                .mapToDouble(Point::value)
                .filter(Double::isFinite)
                .max()
                .orElse(0);
        Map<String, List<Point>> kept = new LinkedHashMap<>(lines);
        kept.keySet()
                .retainAll(lines.entrySet().stream()
                        .filter(line -> height.applyAsDouble(line.getValue()) > 0)
                        .sorted(Comparator.comparingDouble(line -> -height.applyAsDouble(line.getValue())))
                        .limit(MAX_LINES)
                        .map(Map.Entry::getKey)
                        .toList());
        return kept;
    }
}
