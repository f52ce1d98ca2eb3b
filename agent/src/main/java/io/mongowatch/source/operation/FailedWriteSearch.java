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
import io.mongowatch.schedule.Priority;
import io.mongowatch.schedule.Steps;
import io.mongowatch.source.CollectionReads;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.member.ReplicaSet;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import org.bson.BsonDocument;

/** Looks in the shards' logs for multi-document writes that failed, and counts what they left unchanged. */
public final class FailedWriteSearch {
    /** A failure is logged after the last write, give or take what is not known about the server's clock. */
    private static final long MARGIN_MILLIS = 1000;

    /** Each count can be a scan of the collection. */
    private static final int MAX_COUNTS = 4;

    private final EngineLink engine;
    private final LogReader logs;
    private final CollectionReads reads;
    private final Probe.FindFailedWrite probe;
    private final Map<Object, LoggedWrite> failed = new LinkedHashMap<>();
    private final List<FailedWrite> failures = new ArrayList<>();
    private final List<FinishedWrite> finished = new ArrayList<>();
    private boolean complete = true;
    private int counts;

    public FailedWriteSearch(EngineLink engine, LogReader logs, CollectionReads reads, Probe.FindFailedWrite probe) {
        this.engine = engine;
        this.logs = logs;
        this.reads = reads;
        this.probe = probe;
    }

    public Future<Answer.LogSearch> run(List<ReplicaSet> shards) {
        List<ReplicaSet> sets = shards.stream()
                .filter(set -> probe.shard().isEmpty() || set.shard.equals(probe.shard()))
                .toList();
        return Steps.inTurn(sets, this::search)
                .compose(done -> Steps.inTurn(failed.values(), this::describe))
                .map(done -> new Answer.LogSearch(probe, failures, finished, complete && !sets.isEmpty()));
    }

    /** A failover stops every write, and only the former primary logs that. */
    private Future<?> search(ReplicaSet set) {
        List<String> hosts = set.hosts();
        return logs.ofMember(set, hosts.get(0), Priority.ROUTINE).compose(log -> {
            take(log);
            return Steps.inTurn(
                    log.becamePrimarySince(probe.sinceMillis()) ? hosts.subList(1, hosts.size()) : List.<String>of(),
                    host -> logs.ofMember(set, host, Priority.ROUTINE)
                            .onComplete(this::take, failure -> complete = false)
                            .otherwiseEmpty());
        });
    }

    private void take(ServerLog log) {
        complete &= log.reachesBackTo(probe.untilMillis() - MARGIN_MILLIS);
        LoggedWrite.ofManyDocuments(log, probe.subject(), probe.sinceMillis()).forEach(write -> {
            if (!write.failed()) {
                finished.add(write.asFinished());
            } else if (!write.isRetriedByRouter()) {
                failed.putIfAbsent(write.identity(), write);
            }
        });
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
     * is reported without a count, because its line could leave the log during a wait.
     */
    private Future<OptionalDouble> count(BsonDocument filter) {
        Namespace namespace = probe.subject();
        BsonDocument command = Commands.aggregate(namespace.collection(), doc("$match", filter), doc("$count", "n"));
        return reads.admitProbe(namespace)
                .compose(bulk -> bulk.listOnPrimaries(command, rows -> coldBytes(countIn(rows))))
                .map(rows -> OptionalDouble.of(countIn(rows)))
                .otherwise(OptionalDouble.empty());
    }

    private static double countIn(List<Reply> rows) {
        return rows.isEmpty() ? 0 : rows.get(0).number("n");
    }

    /** What the write changed is in the cache. What it did not reach may not be. */
    private double coldBytes(double documentsLeft) {
        return engine.inventory()
                .last(CollectionStats.class, probe.subject())
                .filter(stats -> !stats.isCached())
                .map(stats -> documentsLeft * stats.averageDocumentBytes())
                .orElse(0.0);
    }
}
