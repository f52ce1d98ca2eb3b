package io.mongowatch.source.operation;

import static java.time.Duration.ofSeconds;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Identity;
import io.mongowatch.model.Probe;
import io.mongowatch.model.operation.RefusedWrites;
import io.mongowatch.model.operation.TopShapes;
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
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads each new line of each member's log once, for slow operations and for writes refused at the size limit. */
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
    private final Map<String, Place> places = new HashMap<>();
    private long lostMillis;

    /** How far one member's log has been read. */
    private static final class Place {
        final Cadence fetches = Cadence.every(Duration.ZERO);
        Future<Void> fetch = Future.succeededFuture();
        long linesRead;
        long readMillis;
    }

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

    /** Only the primary's log decides whether the source works. A secondary that is down is another's to report. */
    @Override
    public Future<String> read() {
        List<String> hosts = set.hosts();
        places.keySet().retainAll(hosts);
        hosts.stream().skip(1).forEach(this::keepUp);
        return keepUp(hosts.get(0)).map(done -> note());
    }

    private Future<Void> keepUp(String host) {
        Place place = places.computeIfAbsent(host, unused -> new Place());
        if (place.fetch.isComplete() && place.fetches.isDue(engine.now())) {
            place.fetch = logs.ofMember(set, host, Priority.ROUTINE).map(log -> {
                advance(place, log);
                return null;
            });
        }
        return place.fetch;
    }

    private void advance(Place place, ServerLog log) {
        long now = engine.now();
        boolean continues = place.readMillis != 0 && log.written() >= place.linesRead;
        long fresh = continues ? log.written() - place.linesRead : log.lines().size();
        // In a new process's log the count of lines means nothing, so the time decides.
        take(log.last(fresh), continues ? 0 : Math.max(place.readMillis, now - TopShapes.WINDOW_SECONDS * 1000L));
        lostMillis = fresh > log.lines().size() ? now : lostMillis;
        // The server always sends all the lines that it holds, so the next read waits until about a third are new.
        long restMillis = (now - place.readMillis) * log.lines().size() / (3 * Math.max(1, fresh));
        place.fetches.restFor(now, continues ? Math.min(MAX_REST_MILLIS, restMillis) : 0);
        place.linesRead = log.written();
        place.readMillis = now;
    }

    private String note() {
        return lostMillis != 0 && engine.now() - lostMillis < LOSS_NOTED_MILLIS
                ? "the log turned over between two reads, so some slow operations were missed"
                : "";
    }

    private void take(ServerLog log, long sinceMillis) {
        SlowQuery.planned(log)
                .filter(query -> !query.appName().equals(Identity.APP_NAME)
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
            activity.usedBy(run.shape());
            if (query.isWholeFailure()) {
                targets.consider(run.shape(), run.plan(), run.seconds(), run.filter());
            }
            shapes.logged(run, end, query.runs(), query.isWhole());
        });
    }
}
