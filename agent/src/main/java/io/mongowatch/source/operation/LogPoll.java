package io.mongowatch.source.operation;

import static java.time.Duration.ofSeconds;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Probe;
import io.mongowatch.model.operation.RefusedWrites;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.mongo.Deployment;
import io.mongowatch.parse.log.ServerLog;
import io.mongowatch.parse.log.SizeRefusals;
import io.mongowatch.parse.log.SlowQuery;
import io.mongowatch.schedule.Cadence;
import io.mongowatch.schedule.Priority;
import io.mongowatch.source.CollectionActivity;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.SourceSpec;
import io.mongowatch.source.collection.WriteTargets;
import io.mongowatch.source.member.ReplicaSet;
import io.vertx.core.Future;
import java.time.Duration;

/** Reads each new line of a primary's log once, for slow operations and for writes refused at the size limit. */
public final class LogPoll implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("log")
            .offers(RefusedWrites.class)
            .answers(Probe.FindFailedWrite.class, Answer.LogSearch.class)
            .needs(Grant.Resource.CLUSTER, "getLog")
            .polledOnEachShard(ofSeconds(2));

    private static final long MAX_REST_MILLIS = 20_000;
    private static final long LOSS_NOTED_MILLIS = 300_000;

    private final EngineLink engine;
    private final LogReader logs;
    private final ShapeLedger shapes;
    private final CollectionActivity activity;
    private final WriteTargets targets;
    private final ReplicaSet set;
    private final Cadence fetches = Cadence.every(Duration.ZERO);
    private String host = "";
    private long linesRead;
    private long readMillis;
    private long lostMillis;

    public LogPoll(
            EngineLink engine,
            LogReader logs,
            ShapeLedger shapes,
            CollectionActivity activity,
            WriteTargets targets,
            ReplicaSet set) {
        this.engine = engine;
        this.logs = logs;
        this.shapes = shapes;
        this.activity = activity;
        this.targets = targets;
        this.set = set;
    }

    @Override
    public Future<String> read() {
        if (!fetches.isDue(engine.now())) {
            return Future.succeededFuture(note());
        }
        String primary = set.hosts().get(0);
        return logs.ofMember(set, primary, Priority.ROUTINE).map(log -> {
            long now = engine.now();
            boolean continues = readMillis != 0 && primary.equals(host) && log.written() >= linesRead;
            long fresh = continues ? log.written() - linesRead : log.lines().size();
            // In another member's log, or a new process's, the count of lines means nothing, so the time decides.
            take(log.last(fresh), continues ? 0 : Math.max(readMillis, now - TopShapes.WINDOW_SECONDS * 1000L));
            lostMillis = fresh > log.lines().size() ? now : lostMillis;
            fetches.restFor(now, continues ? restMillis(fresh, log) : 0);
            host = primary;
            linesRead = log.written();
            readMillis = now;
            return note();
        });
    }

    /**
     * The server always sends all the lines that it holds, so the next read waits until about a third of them are new.
     */
    private long restMillis(long fresh, ServerLog log) {
        return Math.min(
                MAX_REST_MILLIS, (engine.now() - readMillis) * log.lines().size() / (3 * Math.max(1, fresh)));
    }

    private String note() {
        return lostMillis != 0 && engine.now() - lostMillis < LOSS_NOTED_MILLIS
                ? "the log turned over between two reads, so some slow operations were missed"
                : "";
    }

    private void take(ServerLog log, long sinceMillis) {
        SlowQuery.planned(log)
                .filter(query -> !query.appName().equals(Deployment.APP_NAME)
                        && engine.tuning().watches(query.namespace()))
                .forEach(query -> take(query, sinceMillis));
        SizeRefusals refusals = new SizeRefusals(log);
        refusals.count(set.shard, sinceMillis, engine.now()).ifPresent(refused -> {
            refusals.anyId().ifPresent(filter -> targets.seek(set.shard, filter));
            engine.emit(refused);
        });
    }

    private void take(SlowQuery query, long sinceMillis) {
        long end = Math.min(engine.now(), query.endMillis());
        shapes.hints.note(query.namespace(), query.hint());
        if (end <= sinceMillis) {
            return;
        }
        query.run().ifPresent(run -> {
            activity.used(query.namespace());
            if (query.isWholeFailure()) {
                targets.consider(run.shape(), run.plan(), run.seconds(), run.filter());
            }
            shapes.logged(run, end, query.examined(), query.found());
        });
    }
}
