package io.mongowatch.offline;

import io.mongowatch.finding.Evidence;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.operation.Runs;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.parse.log.LoggedRun;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * What the slow log has of each shape in the period.
 *
 * @param shapes the costliest first, without any map key in their texts
 * @param allSeconds that of all slow operations, those without a shape too
 */
public record LoggedQueries(List<Query> shapes, int total, double allSeconds) {
    private static final int MAX_LISTED = 200;
    private static final int MAX_PLAN_CHANGES = 20;

    /**
     * One shape. Its applications come with their seconds, the greatest first, and its plans in the order of their
     * first use.
     */
    public record Query(
            String id, Namespace namespace, String text, Runs runs, Map<String, Double> apps, List<PlanUse> plans) {}

    /** When one plan was used, and at what cost. */
    public record PlanUse(String plan, Period period, Runs runs) {
        private PlanUse and(PlanUse other) {
            return new PlanUse(plan, period.and(other.period), runs.plus(other.runs));
        }
    }

    /** A router's lines repeat the shards' work, so they count only if no shard's are there. */
    static LoggedQueries of(RunLog log, Tuning tuning) {
        Map<LoggedRun.Runner, PlanUse> uses = new HashMap<>();
        Map<Boolean, Double> secondsByRouted = new HashMap<>();
        log.each(Period.ALWAYS, row -> {
            if (row.reported()) {
                secondsByRouted.merge(
                        row.server().router,
                        row.waits().values().stream()
                                .mapToDouble(seconds -> seconds)
                                .sum(),
                        Double::sum);
                row.runner()
                        .filter(runner -> runner.routed() == row.server().router)
                        .ifPresent(runner -> uses.merge(
                                runner,
                                new PlanUse(
                                        runner.plan().text(),
                                        new Period(row.lastMillis() - Period.STEP_MILLIS, row.lastMillis()),
                                        row.runs()),
                                PlanUse::and));
            }
        });
        boolean routed = uses.keySet().stream()
                .noneMatch(runner -> !runner.routed() && runner.shape().isPresent());
        List<Query> all = uses.entrySet().stream()
                .filter(each -> each.getKey().routed() == routed
                        && each.getKey()
                                .shape()
                                .filter(shape -> tuning.watches(shape.namespace()))
                                .isPresent())
                .collect(Collectors.groupingBy(
                        each -> each.getKey().shape().orElseThrow().id()))
                .values()
                .stream()
                .map(LoggedQueries::query)
                .sorted(Comparator.comparingDouble(
                                (Query query) -> -query.runs().seconds())
                        .thenComparing(Query::id))
                .toList();
        return new LoggedQueries(
                all.subList(0, Math.min(MAX_LISTED, all.size())),
                all.size(),
                secondsByRouted.getOrDefault(routed, 0.0));
    }

    private static Query query(List<Map.Entry<LoggedRun.Runner, PlanUse>> uses) {
        Shape shape = uses.get(0).getKey().shape().orElseThrow();
        Map<String, Double> apps = new TreeMap<>();
        Map<String, PlanUse> plans = new TreeMap<>();
        uses.forEach(each -> {
            PlanUse use = each.getValue();
            String plan = Evidence.Query.withoutMapKeys(use.plan());
            apps.merge(each.getKey().activity().appName(), use.runs().seconds(), Double::sum);
            plans.merge(plan, new PlanUse(plan, use.period(), use.runs()), PlanUse::and);
        });
        return new Query(
                shape.id(),
                shape.namespace(),
                Evidence.Query.withoutMapKeys(shape.text()),
                plans.values().stream().map(PlanUse::runs).reduce(Runs.NONE, Runs::plus),
                apps.entrySet().stream()
                        .filter(app -> !app.getKey().isEmpty())
                        .sorted(Comparator.comparingDouble(app -> -app.getValue()))
                        .collect(Collectors.toMap(
                                Map.Entry::getKey, Map.Entry::getValue, Double::sum, LinkedHashMap::new)),
                plans.values().stream()
                        .filter(use -> !use.plan().isEmpty())
                        .sorted(Comparator.comparingLong(use -> use.period().fromMillis()))
                        .toList());
    }

    /** The costliest shapes that ran with more than one plan. */
    public List<Query> withSeveralPlans() {
        return shapes.stream()
                .filter(query -> query.plans().size() > 1)
                .limit(MAX_PLAN_CHANGES)
                .toList();
    }
}
