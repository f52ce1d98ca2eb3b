package io.mongowatch.source.operation;

import static io.mongowatch.mongo.Commands.array;
import static io.mongowatch.mongo.Commands.doc;
import static java.util.Objects.requireNonNull;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.Reply;
import io.mongowatch.source.BsonKey;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.member.ReplicaSet;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalDouble;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/** Looks in the shards' logs for a multi-document write that failed, and counts what it left unchanged. */
final class FailedWriteSearch {
    /** A failure is logged after the last write, give or take what is not known about the server's clock. */
    private static final long MARGIN_MILLIS = 1000;

    private final SourceContext context;
    private final Probe.FindFailedWrite probe;
    private final List<Answer.FailedWrite> failures = new ArrayList<>();
    private boolean complete = true;

    private FailedWriteSearch(SourceContext context, Probe.FindFailedWrite probe) {
        this.context = context;
        this.probe = probe;
    }

    static Future<Answer.LogSearch> run(SourceContext context, Probe.FindFailedWrite probe) {
        return new FailedWriteSearch(context, probe).run();
    }

    private Future<Answer.LogSearch> run() {
        List<ReplicaSet> sets = context.shards().stream()
                .filter(set -> probe.shard().isEmpty() || set.shard.equals(probe.shard()))
                .toList();
        return SourceContext.inTurn(sets, this::search)
                .map(done -> new Answer.LogSearch(probe, failures, complete && !sets.isEmpty()));
    }

    private Future<?> search(ReplicaSet set) {
        return ServerLog.read(set.primaryGateway()).compose(log -> {
            long aheadMillis = context.clocks.serverNow(set.shard) - context.now();
            complete &= log.reachesBackTo(probe.untilMillis() + aheadMillis - MARGIN_MILLIS);
            return Stream.concat(
                            log.slowOperationsWith("errName"),
                            log.slowOperationsWith("nsInfo")
                                    .filter(line -> line.millis("t") - aheadMillis >= probe.sinceMillis())
                                    .flatMap(this::failedStatement))
                    .filter(line -> line.millis("t") - aheadMillis >= probe.sinceMillis()
                            && line.text("attr", "ns").equals(probe.subject().toString())
                            && isMultiWrite(line.child("attr")))
                    .reduce((one, other) -> other.millis("t") >= one.millis("t") ? other : one)
                    .map(line -> describe(line, line.millis("t") - aheadMillis).onSuccess(failures::add))
                    .orElse(Future.succeededFuture());
        });
    }

    /** A {@code bulkWrite} is logged as one command that succeeded. But where the client asks only for errors, as drivers do, a result is one. This gives the line that a failed statement would have had. If it cannot tell, the search is not complete. */
    private Stream<Reply> failedStatement(Reply line) {
        Reply command = line.child("attr", "command");
        List<Reply> statements = command.children("ops");
        boolean concerned = command.children("nsInfo").stream()
                        .anyMatch(target ->
                                target.text("ns").equals(probe.subject().toString()))
                && statements.stream().anyMatch(statement -> statement.isTrue("multi"));
        if (!concerned || (command.isTrue("errorsOnly") && line.numberOr(0, "attr", "nreturned") == 0)) {
            return Stream.empty();
        }
        if (!command.isTrue("errorsOnly") || statements.size() > 1 || line.has("truncated")) {
            complete = false;
            return Stream.empty();
        }
        return Stream.of(new Reply(doc(
                "t",
                requireNonNull(line.value("t")),
                "attr",
                doc(
                        "ns",
                        probe.subject().toString(),
                        "appName",
                        line.text("attr", "appName"),
                        "errName",
                        "An error that the log does not name",
                        "command",
                        statements.get(0).bson()))));
    }

    private static boolean isMultiWrite(Reply attr) {
        // The router itself retries a write that met a stale routing table.
        return !attr.text("errName").startsWith("Stale")
                && (attr.isTrue("command", "multi")
                        || (attr.text("type").equals("remove") && attr.numberOr(1, "command", "limit") == 0));
    }

    private Future<Answer.FailedWrite> describe(Reply line, long atMillis) {
        Reply attr = line.child("attr");
        BsonDocument filter = ShapeParser.filterOf(attr.child("command"));
        boolean delete = attr.text("type").equals("remove") || attr.has("command", "delete");
        Reply update = attr.child("command", attr.has("command", "u") ? "u" : "updateMods");
        BsonDocument set = update.bson().size() == 1 ? update.child("$set").bson() : new BsonDocument();
        // The original filter still matches what was changed, so only a constant $set shows what is left.
        boolean countable = (delete || !set.isEmpty())
                && !line.has("truncated")
                && !filter.toJson().matches("(?s).*(\\$where|\\$function|\"###\").*");
        Future<OptionalDouble> remaining = countable
                ? count(
                        delete
                                ? filter
                                : doc("$and", array(filter, doc("$nor", array(BsonKey.filter(BsonKey.of(set)))))))
                : Future.succeededFuture(OptionalDouble.empty());
        return remaining.map(count -> new Answer.FailedWrite(
                atMillis,
                delete,
                attr.text("errName"),
                attr.text("appName"),
                filter.keySet().stream().filter(field -> !field.startsWith("$")).toList(),
                List.copyOf(set.keySet()),
                count));
    }

    private Future<OptionalDouble> count(BsonDocument filter) {
        Namespace namespace = probe.subject();
        return context.ifReadable(namespace)
                .compose(allowed -> context.broadcast(
                        namespace,
                        Commands.aggregate(namespace.collection(), doc("$match", filter), doc("$count", "n"))))
                .map(rows -> OptionalDouble.of(rows.isEmpty() ? 0 : rows.get(0).number("n")))
                .otherwise(OptionalDouble.empty());
    }
}
