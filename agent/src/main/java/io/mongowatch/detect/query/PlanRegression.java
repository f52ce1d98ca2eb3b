package io.mongowatch.detect.query;

import static io.mongowatch.finding.EvidenceKeys.APP_NAME;
import static io.mongowatch.finding.EvidenceKeys.CAUSE;
import static io.mongowatch.finding.EvidenceKeys.QUERY_SHAPE;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Each;
import io.mongowatch.diagnose.query.Regression;
import io.mongowatch.finding.AlertRule;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Course;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Evidence;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Verdict;
import io.mongowatch.ledger.query.CollectionQueries;
import io.mongowatch.ledger.query.QueryLedger;
import io.mongowatch.ledger.query.QueryRecord;
import io.mongowatch.ledger.query.ServerEvents;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Severity;
import io.mongowatch.model.Subject;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.Unit;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.collection.IndexNames;
import io.mongowatch.model.load.MemberWork;
import io.mongowatch.model.operation.CachedPlans;
import io.mongowatch.model.operation.Cost;
import io.mongowatch.model.operation.IndexCheck;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.QueryWork;
import io.mongowatch.model.operation.Selectivity;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.model.sharding.ShardingMap;
import io.mongowatch.signal.SubjectMap;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Reads each shape's time under each plan, from samples and the slow-query log, beside the collection's exact counters.
 * The earlier plan of a query that was too quick to be caught comes from the plan cache, or from the index that has
 * come or gone.
 *
 * <p>Fires when a shape has had another plan for 20 seconds, examines more, and costs three times as much with it. It
 * also fires when a shape spends most of its time, and a twentieth of a core, on choosing between plans.
 *
 * <p>Alerts when the shape takes a tenth of a core, or as the cause of harm.
 *
 * <p>Clears when the shape has its earlier plan again, costs about what it did, or no longer runs.
 */
public final class PlanRegression extends Detector {
    private static final Threshold FACTOR =
            new Threshold("min_factor", Unit.COUNT, 3, "A run must cost this many times as much as before.");
    private static final Threshold LISTED =
            new Threshold("min_busy", Unit.RATIO, 0.005, "The shape must take this much of a core.");
    private static final Threshold HARMFUL = new Threshold(
            "alert_busy", Unit.RATIO, 0.1, "Under this it is listed, and alerts only as the cause of harm.");
    private static final EvidenceKey<String> PLAN = EvidenceKey.query("plan");
    private static final EvidenceKey<String> BEFORE = EvidenceKey.query("plan_before");
    private static final EvidenceKey<Double> BUSY = EvidenceKey.amount("busy_ratio", Unit.RATIO);
    private static final EvidenceKey<Double> LATENCY = EvidenceKey.amount("latency_seconds", Unit.SECONDS);
    private static final EvidenceKey<Double> USUAL = EvidenceKey.amount("usual_latency_seconds", Unit.SECONDS);
    private static final EvidenceKey<String> RESTORE = EvidenceKey.text("restore_command");
    private static final EvidenceKey<String> UNDO = EvidenceKey.text("undo_command");
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "plan_regression", "Query plan got worse", DetectorSpec.Scope.COLLECTION)
            .sees("A query that took another plan and costs several times as much, or that is planned again and again;"
                    + " both plans, what happened then, and the command that restores the good one.")
            .cannotSee(
                    "A plan that was already bad when the agent started. A query that gets costlier with the same plan."
                            + " The plan inside a $lookup.")
            .remedy("Restore the earlier plan, and then give the query an index that fits all of it.")
            .needs(QueryWork.class, MemberWork.class)
            .uses(
                    TopShapes.class,
                    CachedPlans.class,
                    CollectionWork.class,
                    CollectionStats.class,
                    IndexNames.class,
                    IndexCheck.class,
                    IndexCheck.Found.class,
                    Selectivity.Find.class,
                    Selectivity.class,
                    ShardingMap.class)
            .judges(QueryLedger.SPEC)
            .warmup(ofSeconds(30))
            .window(ofSeconds(90), "its queries have not been sampled for long enough yet")
            .thresholds(FACTOR, LISTED, HARMFUL)
            .sizedBy(BUSY)
            .build();

    private static final String REPLANNING = "replanning";
    private static final int MAX_IN_A_COLLECTION = 3;
    private static final long LEAST_QUIET_MILLIS = 40_000;
    private static final long PLANNING_MILLIS = 60_000;
    private static final double LEAST_PLANNING = 0.05;
    private static final long SERVER_EVENT_MILLIS = 600_000;

    private final IndexAdvice advice = new IndexAdvice(memory);

    /** The ledger changes only every few seconds, and what it showed stands until then. */
    private final SubjectMap<Namespace, List<Diagnosis>> found =
            memory.map(all -> all.stream().mapToInt(Diagnosis::sizeBytes).sum());

    private long workMillis;

    public PlanRegression() {
        super(SPEC);
        on(QueryWork.class, this::take);
        on(IndexCheck.Found.class, (answer, assessment) -> advice.take(answer));
    }

    private void take(QueryWork work, Assessment assessment) {
        workMillis = work.atMillis();
        found.removeIf((namespace, all) -> true);
        for (CollectionQueries collection : assessment.ledger(QueryLedger.SPEC).all()) {
            List<Diagnosis> all = collection.records().stream()
                    .filter(record ->
                            !record.isAJoin() && !record.slots().isEmpty() && assessment.covers(collection.namespace))
                    .flatMap(record -> judge(record, collection, assessment).stream())
                    .sorted(Comparator.comparing((Diagnosis each) -> assessment.findings().all().stream()
                                    .noneMatch(open -> open.diagnosis().id().equals(each.id())))
                            .thenComparing(each -> -each.get(BUSY).orElse(0.0)))
                    .limit(MAX_IN_A_COLLECTION)
                    .toList();
            if (!all.isEmpty()) {
                found.put(collection.namespace, all);
            }
        }
    }

    @Override
    public void assess(Assessment assessment) {
        boolean fresh = assessment.secondsSince(workMillis) <= 30;
        Verdict sight = fresh
                ? Verdict.CLEAR
                : assessment.runningSeconds() < 30
                        ? Verdict.warming("no queries have been sampled yet")
                        : Verdict.blind("the running operations are not being sampled");
        // Without the members' counters, a costlier plan cannot be told from a victim.
        Verdict counted = assessment.ledger(QueryLedger.SPEC).hasCounters()
                ? Verdict.CLEAR
                : Verdict.partial("the members' counters are not being read");
        assessment.judge(Subject.CLUSTER, sight.and(counted));
        Each.collection(
                assessment,
                Set.copyOf(found.keys()),
                namespace -> new Verdict(fresh ? found.find(namespace).orElse(List.of()) : List.of(), sight.doubt()));
    }

    private Optional<Diagnosis> judge(QueryRecord record, CollectionQueries collection, Assessment assessment) {
        Namespace namespace = collection.namespace;
        QueryLedger ledger = assessment.ledger(QueryLedger.SPEC);
        Optional<Diagnosis> open = assessment.findings().of(namespace).isEmpty()
                ? Optional.empty()
                : assessment.findings().lastSaid(idOf(record));
        return Regression.of(record, collection, ledger, assessment.now())
                .filter(regression -> regression.reaches(assessment.limit(FACTOR, namespace))
                        && regression.busyRatio() >= assessment.limit(LISTED, namespace))
                // The indexes are read again first, so that the command is the right one.
                .filter(regression ->
                        !collection.indexes.isOutdated() || assessment.secondsSince(regression.onsetMillis()) > 60)
                .map(regression -> diagnose(regression, record, collection, assessment))
                .flatMap(diagnosis -> whileItLasts(diagnosis, record, assessment))
                .or(() -> open.filter(said -> !said.get(CAUSE).equals(Optional.of(REPLANNING)))
                        .flatMap(said -> whileItLasts(said, record, assessment)))
                .or(() -> replanning(record, collection, open.isPresent(), assessment));
    }

    private static FindingId idOf(QueryRecord record) {
        return SPEC.id(record.shape().namespace(), record.shape().id());
    }

    /** An open finding is judged by its own evidence, which outlasts the ledger's horizon and a restart. */
    private static Optional<Diagnosis> whileItLasts(Diagnosis said, QueryRecord record, Assessment assessment) {
        long now = assessment.now();
        List<QueryRecord.Slot> slots = record.slots();
        long gapMillis = Math.round(
                (slots.get(slots.size() - 1).atMillis() - slots.get(0).atMillis())
                        / Math.max(1, record.cost(0, now).sightings()));
        long from = now - Math.max(LEAST_QUIET_MILLIS, Math.min(QueryRecord.HORIZON_MILLIS, 6 * gapMillis));
        Cost lately = record.cost(from, now);
        double busy = 1000 * lately.seconds() / (now - from);
        String before = said.get(BEFORE).orElse("");
        boolean bad = record.leadingPlan(from, now)
                        .filter(plan -> !plan.text().equals(before)
                                && !Evidence.Query.withoutMapKeys(plan.text()).equals(before))
                        .isPresent()
                && lately.latencySeconds().orElse(0) >= 1.5 * said.get(USUAL).orElse(0.0)
                && (record.plan().text().equals(said.get(PLAN).orElse(""))
                        || busy >= said.get(BUSY).orElse(0.0) / 10);
        Course course = said.course();
        return Optional.of(said.withCourse(
                        new Course(alerts(busy, record, assessment), false, course.onsetMillis(), course.outcome())))
                .filter(same -> bad);
    }

    private static AlertRule alerts(double busyRatio, QueryRecord record, Assessment assessment) {
        return busyRatio >= assessment.limit(HARMFUL, record.shape().namespace())
                ? AlertRule.WHEN_LASTING
                : AlertRule.NEVER;
    }

    private static Diagnosis.Builder begin(
            QueryRecord record, Plan before, Plan plan, double busyRatio, Assessment assessment) {
        return SPEC.diagnose(idOf(record), Severity.WARNING)
                .in(record.shape().namespace())
                .culprit(record.appName())
                .alerts(alerts(busyRatio, record, assessment))
                .with(QUERY_SHAPE, record.shape().text())
                .with(Scans.SHAPE_ID, record.shape().id())
                .with(APP_NAME, record.appName())
                .with(BEFORE, before.text())
                .with(PLAN, plan.text())
                .headline(BUSY, busyRatio);
    }

    private static String subject(QueryRecord record) {
        return said(record.shape().text()) + " on " + record.shape().namespace()
                + (record.appName().isEmpty() ? "" : " from " + record.appName());
    }

    private static String said(String text) {
        return Evidence.Query.withoutMapKeys(text);
    }

    private static Diagnosis diagnose(
            Regression regression, QueryRecord record, CollectionQueries collection, Assessment assessment) {
        long onset = regression.onsetMillis();
        Optional<ServerEvents.Event> event = regression
                .indexChange(collection)
                .map(change -> new ServerEvents.Event(
                        change.untilMillis(),
                        "index_" + change.act().label(),
                        "the index " + FieldPaths.sayableIndex(change.index().name()) + " was "
                                + change.act().label()))
                .or(() -> assessment
                        .ledger(QueryLedger.SPEC)
                        .events
                        .in(onset - SERVER_EVENT_MILLIS, onset + 2 * QueryRecord.SLOT_MILLIS));
        PlanRepair repair = PlanRepair.of(regression, record, collection, assessment.topology());
        return begin(record, regression.before(), regression.plan(), regression.busyRatio(), assessment)
                .since(onset)
                .summary(subject(record) + " went from "
                        + said(regression.before().text()) + " to "
                        + said(regression.plan().text())
                        + event.map(known -> " after " + known.words())
                                .orElse(", with no change of an index or a server")
                        + ". It takes about " + Unit.SECONDS.format(regression.latencySeconds()) + ", "
                        + Unit.COUNT.format(Math.rint(regression.factor())) + " times as long as before"
                        + (regression.examinedFactor() > regression.factor()
                                ? ", and examines " + Unit.COUNT.format(Math.rint(regression.examinedFactor()))
                                        + " times as much."
                                : "."))
                .remedy(repair.words())
                .with(CAUSE, event.map(ServerEvents.Event::kind).orElse("data_or_values"))
                .with(LATENCY, regression.latencySeconds())
                .with(USUAL, regression.latencySeconds() / regression.factor())
                .with(RESTORE, repair.restore())
                .with(UNDO, repair.undo())
                .confirmedBy(Scans.confirm(collection.namespace));
    }

    /** Each race leaves a new entry in the cache. Where that cannot be read, only the members' time in races tells. */
    private static boolean racesAgain(
            QueryRecord record, CollectionQueries collection, boolean open, Assessment assessment) {
        long now = assessment.now();
        QueryLedger ledger = assessment.ledger(QueryLedger.SPEC);
        return collection
                .stillCached(record.shape(), now)
                .map(cached -> cached.renewals() >= (open ? 1 : 2))
                .orElseGet(() -> {
                    double planless = ledger.all().stream()
                            .flatMap(each -> each.records().stream())
                            .mapToDouble(each -> each.cost(now - PLANNING_MILLIS, now)
                                    .sampled()
                                    .planningSeconds())
                            .sum();
                    return ledger.planning.in(now - PLANNING_MILLIS, now) >= planless / (open ? 4 : 2);
                });
    }

    /** An operation has no plan while the planner races its candidates, and also while it tries a cached one. */
    private Optional<Diagnosis> replanning(
            QueryRecord record, CollectionQueries collection, boolean open, Assessment assessment) {
        long now = assessment.now();
        long from = now - PLANNING_MILLIS;
        Cost.Sampled seen = record.cost(from, now).sampled();
        double ease = open ? 0.5 : 1;
        double busy = 1000 * seen.planningSeconds() / PLANNING_MILLIS;
        long slots = record.slots().stream()
                .filter(slot -> slot.atMillis() >= from && slot.cost().sampled().planningSeconds() > 0)
                .count();
        if (busy < ease * LEAST_PLANNING
                || seen.planningSeconds() < ease * seen.seconds() / 2
                || slots < 4 * ease
                || !record.recurs(now)
                || !racesAgain(record, collection, open, assessment)
                || !advice.prepare(record.shape(), assessment)) {
            return Optional.empty();
        }
        List<Plan> plans = Stream.concat(
                        record.slots().stream().map(QueryRecord.Slot::plan),
                        collection.cached(record.shape()).stream()
                                .flatMap(cached -> Stream.of(cached.earlier(), cached.latest())))
                .filter(Plan::isKnown)
                .distinct()
                .toList();
        Plan first = plans.isEmpty() ? Plan.UNKNOWN : plans.get(0);
        Diagnosis.Builder finding = begin(record, first, plans.size() > 1 ? plans.get(1) : first, busy, assessment);
        return Optional.of(
                finding.summary(subject(record) + " is planned again and again, which takes " + Unit.RATIO.format(busy)
                                + " of a core: no cached plan suits all of its"
                                + " values. An index that fits all of it would.")
                        .with(CAUSE, REPLANNING)
                        .remedy(advice.advise(record.shape(), first, finding, assessment))
                        .confirmedBy(Confirm.of("db.serverStatus().metrics.query.multiPlanner")));
    }
}
