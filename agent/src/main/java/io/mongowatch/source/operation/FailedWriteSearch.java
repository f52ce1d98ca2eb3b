package io.mongowatch.source.operation;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.write.FailedWrite;
import io.mongowatch.model.write.FinishedWrite;
import io.mongowatch.mongo.Commands;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.log.LoggedWrite;
import io.mongowatch.parse.log.ServerLog;
import io.mongowatch.schedule.BackgroundBudget;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.member.ReplicaSet;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import org.bson.BsonDocument;

/** Looks in the shards' logs for multi-document writes that failed, and counts what they left unchanged. */
final class FailedWriteSearch {
    /** A failure is logged after the last write, give or take what is not known about the server's clock. */
    private static final long MARGIN_MILLIS = 1000;

    private static final int BECAME_PRIMARY = 21331;

    /** Each count can be a scan of the collection. */
    private static final int MAX_COUNTS = 4;

    private final SourceContext context;
    private final Probe.FindFailedWrite probe;
    private final Map<Object, LoggedWrite> failed = new LinkedHashMap<>();
    private final List<FailedWrite> failures = new ArrayList<>();
    private final List<FinishedWrite> finished = new ArrayList<>();
    private boolean complete = true;
    private int counts;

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
                .compose(done -> SourceContext.inTurn(failed.values(), this::describe))
                .map(done -> new Answer.LogSearch(probe, failures, finished, complete && !sets.isEmpty()));
    }

    /** A failover stops every write, and only the former primary logs that. */
    private Future<?> search(ReplicaSet set) {
        List<String> hosts = set.hosts();
        long aheadMillis = context.clocks.serverNow(set.shard) - context.now();
        return LogReader.read(set.gateway(hosts.get(0))).compose(log -> {
            take(log, aheadMillis);
            boolean failedOver =
                    log.withId(BECAME_PRIMARY).anyMatch(line -> line.millis("t") - aheadMillis >= probe.sinceMillis());
            return SourceContext.inTurn(
                    failedOver ? hosts.subList(1, hosts.size()) : List.<String>of(),
                    host -> LogReader.read(set.gateway(host))
                            .onSuccess(other -> take(other, aheadMillis))
                            .onFailure(failure -> complete = false)
                            .otherwiseEmpty());
        });
    }

    private void take(ServerLog log, long aheadMillis) {
        complete &= log.reachesBackTo(probe.untilMillis() + aheadMillis - MARGIN_MILLIS);
        List<Reply> batches = log.slowOperationsWith("bulkWrite").toList();
        log.slowStatements()
                .filter(line -> line.millis("t") - aheadMillis >= probe.sinceMillis()
                        && Namespace.parse(line.text("attr", "ns")).equals(probe.subject()))
                .map(line -> new LoggedWrite(line, batchOf(line, batches), line.millis("t") - aheadMillis))
                .filter(write -> write.isWrite() && write.multi().isPresent())
                .forEach(write -> {
                    if (!write.failed()) {
                        finished.add(new FinishedWrite(write.isDelete(), write.documents()));
                    } else if (!write.isRetriedByRouter()) {
                        failed.putIfAbsent(write.identity(), write);
                    }
                });
    }

    /** A command is logged after its statements, under the same connection. */
    private static Reply batchOf(Reply statement, List<Reply> batches) {
        return batches.stream()
                .filter(batch ->
                        batch.text("ctx").equals(statement.text("ctx")) && batch.millis("t") >= statement.millis("t"))
                .findFirst()
                .map(batch -> batch.child("attr"))
                .orElse(Reply.EMPTY);
    }

    private Future<?> describe(LoggedWrite write) {
        return write.whatIsLeft()
                .filter(filter -> ++counts <= MAX_COUNTS)
                .map(this::count)
                .orElse(Future.succeededFuture(OptionalDouble.empty()))
                .onSuccess(remaining -> failures.add(write.asFailure(remaining)));
    }

    /**
     * It asks the primaries, since a secondary is likely to be behind just now. While the budget is spent the failure
     * is reported without a count: the log would not wait.
     */
    private Future<OptionalDouble> count(BsonDocument filter) {
        Namespace namespace = probe.subject();
        BsonDocument command = Commands.aggregate(namespace.collection(), doc("$match", filter), doc("$count", "n"));
        List<Reply> rows = new ArrayList<>();
        return context.ifProbesMayRead(namespace)
                .compose(allowed -> context.background.pay(
                        BackgroundBudget.Reader.PROBES,
                        () -> context.broadcast(namespace, command, rows::add),
                        () -> coldBytes(countIn(rows))))
                .map(done -> OptionalDouble.of(countIn(rows)))
                .otherwise(OptionalDouble.empty());
    }

    private static double countIn(List<Reply> rows) {
        return rows.isEmpty() ? 0 : rows.get(0).number("n");
    }

    /** What the write changed is in the cache. What it did not reach may not be. */
    private double coldBytes(double documentsLeft) {
        return context.inventory
                .last(CollectionStats.class, probe.subject())
                .filter(stats -> !stats.isCached())
                .map(stats -> documentsLeft * stats.averageDocumentBytes())
                .orElse(0.0);
    }
}
