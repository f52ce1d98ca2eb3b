package io.mongowatch.source.operation;

import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.Deployment;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.operation.ShapeParser;
import io.mongowatch.source.Poll;
import io.mongowatch.source.ServerClocks;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.SourceSpec;
import io.vertx.core.Future;
import java.util.Map;
import java.util.Optional;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;

/**
 * Adds the time of each shape from {@code $queryStats}, which misses none for being fast. It is used only where it is
 * on and the login may read it. A server that records only some queries, as 9.0 does by default, counts those that it
 * passes over, and the times are scaled up by that share.
 */
public final class QueryStatsPoll implements Poll {
    /** It declares no grant, since 6.0 refuses a role with {@code queryStatsRead}. */
    public static final SourceSpec SPEC = SourceSpec.named("query_stats").polled(ofSeconds(30), QueryStatsPoll::new);

    private static final int MAX_ROWS = 100;
    private static final long OFF_MILLIS = 600_000;
    private static final long RECENT_MILLIS = 45_000;
    private static final BsonDocument FIELDS = BsonDocument.parse("""
            {$project: {keyHash: 1, shape: "$key.queryShape", appName: "$key.client.application.name",
              hint: "$key.hint",
              micros: "$metrics.totalExecMicros.sum", runs: "$metrics.execCount"}}""");

    private final SourceContext context;
    private final Map<String, Totals> before = new BoundedMap<>(10 * MAX_ROWS);
    private long dueMillis;
    private Requests requests = new Requests(0, 0);
    private double scale = 1;

    /** How many queries the server has recorded, and how many it has passed over. */
    private record Requests(double recorded, double skipped) {}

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
                .map(status -> status.child("metrics", "queryStats"))
                .compose(store -> store.numberOr(0, "numEntries") > 0
                        ? readScale(store.numberOr(0, "numRateLimitedRequests")).compose(done -> readShapes())
                        : rest())
                .recover(failure -> rest());
    }

    private Future<String> rest() {
        dueMillis = context.now() + OFF_MILLIS;
        return Future.succeededFuture("");
    }

    private Future<?> readScale(double skipped) {
        if (skipped == 0) {
            scale = 1;
            return Future.succeededFuture();
        }
        BsonDocument sum = doc("$group", doc("_id", 0, "runs", doc("$sum", "$metrics.execCount")));
        return context.router()
                .first("admin", Commands.aggregate(1, doc("$queryStats", doc()), sum))
                .onSuccess(all -> {
                    Requests now = new Requests(all.numberOr(0, "runs"), skipped);
                    double recorded = now.recorded() - requests.recorded();
                    // The sum falls when the server evicts shapes or restarts, and the last scale then stands.
                    if (recorded > 0 && skipped >= requests.skipped()) {
                        scale = 1 + (skipped - requests.skipped()) / recorded;
                    }
                    requests = now;
                });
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
        Optional.ofNullable(row.value("hint")).ifPresent(hint -> command.put("hint", hint));
        ShapeParser.shape(namespace, new Reply(command))
                .ifPresent(parsed -> context.shapes.counted(
                        new ShapeLedger.Runner(parsed, Plan.UNKNOWN, row.text("appName")),
                        now,
                        totals.runs() - earlier.runs(),
                        scale * (totals.micros() - earlier.micros()) / 1e6));
    }
}
