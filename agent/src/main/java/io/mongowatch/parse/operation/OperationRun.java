package io.mongowatch.parse.operation;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.parse.Reply;
import java.util.Optional;
import java.util.OptionalLong;
import org.bson.BsonDocument;

/**
 * One run of an operation, as a sample caught it or a log shows it.
 *
 * @param user empty if it is not known
 * @param laterBatch whether it goes on with a cursor that an earlier operation opened
 * @param filter with its values, so it must not be stored or shown; empty if it cannot be sent again by itself
 */
public record OperationRun(
        Shape shape,
        Plan plan,
        String appName,
        String user,
        double seconds,
        boolean laterBatch,
        BsonDocument filter,
        Page page) {
    /** How many documents a run passes over, and how many it then wants, in all and at a time. Zero sets no bound. */
    public record Page(double skip, double limit, double batchSize) {
        public static final Page ALL = new Page(0, 0, 0);

        public static Page of(Reply command) {
            return ShapeParser.page(command);
        }
    }

    /** Reads a row of a sample. It is empty for a command that has no shape. */
    public static Optional<OperationRun> sampled(Namespace namespace, Reply row) {
        Reply command = row.child("brief");
        return ShapeParser.shape(namespace, command)
                .map(shape -> new OperationRun(
                        shape,
                        ShapeParser.plan(row.text("planSummary")),
                        row.text("appName"),
                        user(row.child("login")),
                        row.number("micros") / 1e6,
                        row.text("op").equals("getmore"),
                        ShapeParser.replayableFilter(command),
                        Page.of(command)));
    }

    /** For a moment, a shard runs an operation from mongos as its own internal user. */
    private static String user(Reply login) {
        return login.text("user").isEmpty() || login.text("db").equals("local")
                ? ""
                : login.text("user") + "@" + login.text("db");
    }

    /** What all runs of its shape, plan and application have in common. It holds no values, and may be kept. */
    public OperationRun withoutDetails() {
        return new OperationRun(shape, plan, appName, "", 0, true, new BsonDocument(), Page.ALL);
    }

    /** When it began, given when it had run for its seconds. A later batch is no new run, and has no start. */
    public OptionalLong startMillis(long atMillis) {
        return laterBatch ? OptionalLong.empty() : OptionalLong.of(atMillis - Math.round(seconds * 1000));
    }
}
