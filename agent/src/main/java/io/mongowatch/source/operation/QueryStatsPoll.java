package io.mongowatch.source.operation;

import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.Deployment;
import io.mongowatch.mongo.Reply;
import io.mongowatch.source.BsonKey;
import io.mongowatch.source.Poll;
import io.mongowatch.source.ServerClocks;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.SourceSpec;
import io.vertx.core.Future;
import java.util.Map;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;

/**
 * Adds the time of each read shape from {@code $queryStats}, which misses none for being fast. It is used only where someone has
 * turned it on, and the login may read it. Everywhere else the samples and the log do without.
 */
public final class QueryStatsPoll implements Poll {
    /** It declares no grant, since 6.0 refuses a role with {@code queryStatsRead}. */
    public static final SourceSpec SPEC = SourceSpec.named("query_stats").polled(ofSeconds(30), QueryStatsPoll::new);

    private static final int MAX_ROWS = 100;
    private static final long OFF_MILLIS = 600_000;
    private static final long RECENT_MILLIS = 45_000;
    private static final BsonDocument FIELDS = BsonDocument.parse("""
            {$project: {keyHash: 1, shape: "$key.queryShape", appName: "$key.client.application.name",
              micros: "$metrics.totalExecMicros.sum", runs: "$metrics.execCount"}}""");

    private final SourceContext context;
    private final Map<String, Totals> before = new BoundedMap<>(10 * MAX_ROWS);
    private long dueMillis;

    private record Totals(long atMillis, double runs, double micros) {}

    QueryStatsPoll(SourceContext context) {
        this.context = context;
    }

    @Override
    public Future<String> read() {
        if (context.now() < dueMillis) {
            return Future.succeededFuture("");
        }
        return context.router()
                .admin(doc(
                        "serverStatus",
                        1,
                        "wiredTiger",
                        0,
                        "tcmalloc",
                        0,
                        "network",
                        0,
                        "metrics",
                        doc("commands", false)))
                .compose(
                        status -> status.numberOr(0, "metrics", "queryStats", "numEntries") > 0 ? readShapes() : rest())
                .recover(failure -> rest());
    }

    private Future<String> rest() {
        dueMillis = context.now() + OFF_MILLIS;
        return Future.succeededFuture("");
    }

    private Future<String> readShapes() {
        BsonDateTime since = new BsonDateTime(context.clocks.serverNow(ServerClocks.ROUTER) - RECENT_MILLIS);
        return context.router()
                .each(
                        "admin",
                        Commands.aggregate(
                                1,
                                doc("$queryStats", doc()),
                                doc(
                                        "$match",
                                        doc(
                                                "metrics.latestSeenTimestamp",
                                                doc("$gte", since),
                                                "key.client.application.name",
                                                doc("$ne", Deployment.APP_NAME))),
                                FIELDS,
                                doc("$set", doc("shape", BsonKey.unlessTooLong("$shape"))),
                                doc("$sort", doc("micros", -1)),
                                doc("$limit", MAX_ROWS)),
                        this::take)
                .map("");
    }

    private void take(Reply row) {
        long now = context.now();
        Totals totals = new Totals(now, row.number("runs"), row.number("micros"));
        Totals earlier = before.put(row.text("keyHash"), totals);
        Reply shape = row.child("shape");
        Namespace namespace = Namespace.of(shape.text("cmdNs", "db"), shape.text("cmdNs", "coll"));
        if (earlier == null
                || now - earlier.atMillis() > TopShapes.WINDOW_SECONDS * 1000L
                || totals.runs() <= earlier.runs()
                || !context.tuning().watches(namespace)) {
            return;
        }
        // It names its command in a field, where a real one has it as a key.
        BsonDocument command = doc(shape.text("command"), namespace.collection());
        command.putAll(shape.bson());
        ShapeParser.shape(namespace, new Reply(command))
                .ifPresent(parsed -> context.shapes.counted(
                        new ShapeLedger.Runner(parsed, Plan.UNKNOWN, row.text("appName")),
                        now,
                        totals.runs() - earlier.runs(),
                        (totals.micros() - earlier.micros()) / 1e6));
    }
}
