package io.mongowatch.parse.log;

import io.mongowatch.model.Identity;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Printable;
import io.mongowatch.model.load.Activity;
import io.mongowatch.model.load.LoadSample;
import io.mongowatch.model.load.Wait;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.Runs;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.load.WaitCounters;
import io.mongowatch.parse.operation.ShapeParser;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A slow operation or transaction, with where its time went.
 *
 * @param waits its seconds in each state
 * @param batch whether it is the line of a whole write command, whose slow statements have had their own
 */
public record LoggedRun(Runner runner, Runs runs, Map<Wait, Double> waits, boolean batch) {
    static final int SLOW_OPERATION = 51803;
    private static final int TRANSACTION = 51802;
    private static final double MAX_SECONDS = 7 * 86_400;
    private static final int MAX_NAME = 300;
    private static final List<String> SHARED_LOCKS = List.of("Global", "Database", "Collection");

    /**
     * Who ran what, and how.
     *
     * @param hold how it could keep others waiting
     * @param routed whether a router logged it, so that the shards' logs have the same work
     */
    public record Runner(
            Activity activity, Optional<Shape> shape, Plan plan, Optional<LoadSample.Hold> hold, boolean routed) {
        public static Runner holding(String name, String appName, LoadSample.Hold hold) {
            return new Runner(
                    new Activity(Activity.NOWHERE, name, appName, Activity.Kind.OTHER),
                    Optional.empty(),
                    Plan.UNKNOWN,
                    Optional.of(hold),
                    false);
        }

        public int sizeBytes() {
            return 300
                    + activity.sizeBytes()
                    + 2 * plan.text().length()
                    + shape.map(Shape::sizeBytes).orElse(0);
        }
    }

    static boolean isOne(int id) {
        return id == SLOW_OPERATION || id == TRANSACTION;
    }

    /** Empty for what only waits for news, and for the agent's own reads. */
    static Optional<LoggedRun> of(int id, Reply line, long endMillis) {
        Reply attr = line.child("attr");
        SlowQuery query = new SlowQuery(line, endMillis);
        Runs runs = query.runs();
        if (!(runs.seconds() >= 0
                && runs.seconds() <= MAX_SECONDS
                && Double.isFinite(runs.examined() + runs.returned()))) {
            throw new IllegalArgumentException("damaged");
        }
        if (id == TRANSACTION) {
            // Its operations have their own lines, so it adds no time.
            return Optional.of(new LoggedRun(
                    Runner.holding(Activity.TRANSACTION, "", LoadSample.Hold.TRANSACTION), runs, Map.of(), false));
        }
        if (query.awaitsNews() || query.appName().equals(Identity.APP_NAME)) {
            return Optional.empty();
        }
        Runner runner = runner(query, attr);
        boolean batch = runner.activity().kind().writes() && runner.shape().isEmpty();
        return Optional.of(new LoggedRun(runner, runs, waits(attr, runs), batch));
    }

    private static Runner runner(SlowQuery query, Reply attr) {
        Reply command = query.command();
        String sent = command.bson().isEmpty() ? "" : command.bson().getFirstKey();
        Namespace listed = query.namespace();
        Namespace namespace =
                listed.collection().startsWith("$cmd") ? Namespace.of(listed.database(), command.text(sent)) : listed;
        boolean named = !namespace.collection().isEmpty()
                && !namespace.isInternal()
                && namespace.toString().length() <= MAX_NAME;
        Optional<Shape> shape = ShapeParser.shape(namespace, command);
        String name = shape.map(known -> known.verb().word())
                .or(() -> Activity.commandName(sent))
                .orElse("");
        Activity activity = new Activity(
                named ? namespace : Activity.NOWHERE,
                shape.filter(known -> named).map(Shape::text).orElse(name),
                Printable.cut(query.appName(), MAX_NAME, "…"),
                query.isLaterBatch() ? Activity.Kind.LATER_BATCH : Activity.Kind.ofCommand(name));
        boolean exclusive = SHARED_LOCKS.stream()
                .anyMatch(lock ->
                        attr.has("locks", lock, "acquireCount", "W") || attr.has("locks", lock, "acquireCount", "R"));
        return new Runner(
                activity,
                shape.filter(known -> named),
                ShapeParser.plan(attr.text("planSummary")),
                Optional.of(LoadSample.Hold.EXCLUSIVE_LOCK)
                        .filter(hold -> exclusive && activity.kind() != Activity.Kind.INDEX_BUILD),
                // A shard that joins across shards counts them too, but only a router takes no locks.
                attr.has("nShards") && !attr.has("locks"));
    }

    private static Map<Wait, Double> waits(Reply attr, Runs runs) {
        Map<Wait, Double> waits = new EnumMap<>(Wait.class);
        Reply locks = attr.child("locks");
        waits.put(Wait.WRITE_CONCERN, attr.numberOr(0, "waitForWriteConcernDurationMillis") / 1e3);
        waits.put(
                Wait.LOCK,
                Stream.of("r", "w", "R", "W")
                        .mapToDouble(mode -> WaitCounters.lockSeconds(locks, mode))
                        .sum());
        waits.put(Wait.TICKETS, attr.numberOr(0, "queues", "execution", "totalTimeQueuedMicros") / 1e6);
        waits.put(Wait.FLOW_CONTROL, attr.numberOr(0, "flowControl", "timeAcquiringMicros") / 1e6);
        // A write sleeps after each conflict. One of many documents meets a few without being held up.
        waits.put(
                Wait.WRITE_CONFLICT,
                attr.numberOr(0, "writeConflicts") > 2 * Math.max(1, runs.returned()) ? runs.seconds() : 0);
        double left = runs.seconds();
        for (Wait wait : List.of(Wait.WRITE_CONCERN, Wait.LOCK, Wait.TICKETS, Wait.FLOW_CONTROL, Wait.WRITE_CONFLICT)) {
            double seconds = Math.max(0, Math.min(left, waits.getOrDefault(wait, 0.0)));
            waits.put(wait, seconds);
            left -= seconds;
        }
        waits.put(Wait.RUNNING, left);
        return waits;
    }
}
