package io.mongowatch.ledger.query;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.FadingSum;
import io.mongowatch.model.operation.Cost;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.QueryWork;
import io.mongowatch.model.operation.Selectivity;
import io.mongowatch.model.operation.Shape;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What one shape has cost under each plan: slot by slot for the last ten minutes, and as one sum before that. */
public final class QueryRecord {
    public static final long SLOT_MILLIS = 10_000;
    public static final long HORIZON_MILLIS = 600_000;

    /** Slots that are older than this are joined into minutes. */
    private static final long FINE_MILLIS = 150_000;

    private static final long MINUTE_MILLIS = 60_000;
    private static final long DAY_MILLIS = 86_400_000;
    private static final long ESTIMATE_LASTS_MILLIS = DAY_MILLIS / 4;
    private static final int ENOUGH_STARTS = 6;
    private static final int MAX_PLANS = 6;
    private static final int MAX_APPS = 4;

    private final Shape shape;
    private final Shape origin;
    private final Map<Plan, Cost> earlier = new BoundedMap<>(MAX_PLANS);
    private final Map<String, Double> apps = new BoundedMap<>(MAX_APPS);
    private final long firstMillis;
    private List<Slot> slots = new ArrayList<>();
    private long earlierSinceMillis;
    private FadingSum seconds = new FadingSum(DAY_MILLIS);
    private long weighedSinceMillis;
    private long lastMillis;
    private int starts;
    private Plan plan = Plan.UNKNOWN;
    private Plan lastEarlier = Plan.UNKNOWN;
    private String serverHash = "";
    private Selectivity.@Nullable Estimate estimate;
    private long estimatedMillis;
    private int estimatedStarts;

    /** The cost under one plan in the slot that begins at a time. */
    public record Slot(long atMillis, Plan plan, Cost cost) {}

    /** The shape is the origin itself, or what a join of the origin asks of another collection. */
    QueryRecord(Shape shape, Shape origin, long now) {
        this.shape = shape;
        this.origin = origin;
        firstMillis = now;
        earlierSinceMillis = now;
        weighedSinceMillis = now;
    }

    /** Returns whether the row has another plan than the last one that was known, or is its first scan. */
    boolean add(QueryWork.Row row, Plan taken, long atMillis) {
        Plan used = isAJoin() ? Plan.UNKNOWN : taken;
        Cost seen = row.cost().seen();
        starts += row.began() && (starts == 0 || atMillis > lastMillis) ? 1 : 0;
        lastMillis = atMillis;
        if (seen.seconds() == 0) {
            return false;
        }
        slots.add(new Slot(atMillis, used.equals(plan) ? plan : used, seen));
        seconds.add(atMillis, seen.seconds());
        apps.merge(row.appName(), seen.seconds(), Double::sum);
        serverHash = row.serverHash().isEmpty() ? serverHash : row.serverHash();
        boolean changed =
                used.isKnown() && !used.equals(plan) && (plan.isKnown() || used.kind() == Plan.Kind.COLLECTION_SCAN);
        plan = used.isKnown() ? used : plan;
        return changed;
    }

    /** Joins slots, and sums those that have left the horizon. The sum is halved once it covers two days. */
    void compact(long now) {
        Map<Slot, Slot> joined = new LinkedHashMap<>();
        for (Slot slot : slots) {
            long length = now - slot.atMillis() > FINE_MILLIS ? MINUTE_MILLIS : SLOT_MILLIS;
            if (now - slot.atMillis() > HORIZON_MILLIS) {
                earlier.merge(slot.plan(), slot.cost(), Cost::plus);
                lastEarlier = slot.plan().isKnown() ? slot.plan() : lastEarlier;
            } else {
                // A joined slot keeps the time of its first part, so that the moment at which a plan came stays known.
                joined.merge(
                        new Slot(slot.atMillis() / length * length, slot.plan(), Cost.NONE),
                        new Slot(slot.atMillis() / SLOT_MILLIS * SLOT_MILLIS, slot.plan(), slot.cost()),
                        (first, next) -> new Slot(
                                first.atMillis(), first.plan(), first.cost().plus(next.cost())));
            }
        }
        slots = new ArrayList<>(joined.values());
        if (now - earlierSinceMillis > 2 * DAY_MILLIS) {
            earlierSinceMillis += DAY_MILLIS;
            earlier.replaceAll((known, cost) -> cost.times(0.5));
        }
    }

    /** Forgets how much time it takes, which a change of its indexes has made untrue. */
    void weighAnew(long now) {
        seconds = new FadingSum(DAY_MILLIS);
        weighedSinceMillis = now;
        plan = Plan.UNKNOWN;
    }

    void estimated(Selectivity.Estimate found, long now) {
        estimate = found;
        estimatedMillis = now;
        estimatedStarts = starts;
    }

    /** An estimate is made again once it is old, and while the shape is new enough for its examples to grow. */
    boolean needsAnEstimate(long now) {
        return estimate == null
                || now - estimatedMillis > ESTIMATE_LASTS_MILLIS
                || (estimatedStarts < ENOUGH_STARTS && starts >= Math.max(3, 3 * estimatedStarts));
    }

    public Optional<Selectivity.Estimate> estimate() {
        return Optional.ofNullable(estimate);
    }

    public Shape shape() {
        return shape;
    }

    public Shape origin() {
        return origin;
    }

    public boolean isAJoin() {
        return shape.terms().joined();
    }

    /** The last plan that it was seen with. */
    public Plan plan() {
        return plan;
    }

    public String serverHash() {
        return serverHash;
    }

    /** The application that has spent most time on it. */
    public String appName() {
        return apps.entrySet().stream()
                .max(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .orElse("");
    }

    /** The seconds that it takes each second, as a mean over about the last day. */
    public double busyRatio(long now) {
        double span =
                DAY_MILLIS * -Math.expm1(-(double) Math.max(MINUTE_MILLIS, now - weighedSinceMillis) / DAY_MILLIS);
        return 1000 * seconds.at(now) / span;
    }

    /** Whether it has run more than once, and is not long overdue. A nightly job does, from its second night. */
    public boolean recurs(long now) {
        return starts >= 2
                && now - lastMillis
                        <= Math.max(HORIZON_MILLIS, Math.min(8 * DAY_MILLIS, 2 * (lastMillis - firstMillis)));
    }

    boolean isForgotten(long now) {
        return now - lastMillis > 8 * DAY_MILLIS;
    }

    /** Oldest first. */
    public List<Slot> slots() {
        return slots;
    }

    /** The cost of each plan in the slots that begin in a span. */
    public Map<Plan, Cost> byPlan(long fromMillis, long untilMillis) {
        return slots.stream()
                .filter(slot -> slot.atMillis() >= fromMillis && slot.atMillis() < untilMillis)
                .collect(Collectors.toMap(Slot::plan, Slot::cost, Cost::plus));
    }

    public Cost cost(long fromMillis, long untilMillis) {
        return byPlan(fromMillis, untilMillis).values().stream().reduce(Cost.NONE, Cost::plus);
    }

    /** The known plan that took most time from a moment on. */
    public Optional<Plan> leadingPlan(long fromMillis, long untilMillis) {
        return byPlan(fromMillis, untilMillis).entrySet().stream()
                .filter(each -> each.getKey().isKnown())
                .max(Comparator.comparingDouble(each -> each.getValue().seconds()))
                .map(Map.Entry::getKey);
    }

    /** The cost of each plan before the horizon. */
    public Map<Plan, Cost> earlier() {
        return Map.copyOf(earlier);
    }

    /** The last plan that it was seen with before the horizon. */
    public Plan lastEarlier() {
        return lastEarlier;
    }

    /** The time that those sums cover. */
    public double earlierSeconds(long now) {
        return Math.max(0, now - HORIZON_MILLIS - earlierSinceMillis) / 1000.0;
    }

    int sizeBytes() {
        return 600
                + shape.sizeBytes()
                + 160 * slots.size()
                + 300 * earlier.size()
                + 150 * apps.size()
                + (estimate == null ? 0 : 100 + 60 * estimate.shares().size());
    }
}
