package io.mongowatch.source.operation;

import static java.time.Duration.ofSeconds;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.RefusedWrites;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.mongo.Deployment;
import io.mongowatch.parse.IndexTerms;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.log.ServerLog;
import io.mongowatch.parse.operation.ShapeParser;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.SourceSpec;
import io.mongowatch.source.member.ReplicaSet;
import io.vertx.core.Future;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/**
 * Reads each new line of a shard's primary's log once, for its slow operations and its writes refused at the size
 * limit.
 */
public final class LogPoll implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("log")
            .offers(RefusedWrites.class)
            .answers(Probe.FindFailedWrite.class, Answer.LogSearch.class, FailedWriteSearch::run)
            .needs(Grant.Resource.CLUSTER, "getLog")
            .polledOnEachShard(ofSeconds(2), LogPoll::new);

    private static final Pattern REFUSED_ID =
            Pattern.compile("First element: _id: (-?\\d{1,18}|\"[^\"\\\\]{0,200}\"|ObjectId\\('\\p{XDigit}{24}'\\))$");
    private static final long MAX_REST_MILLIS = 20_000;
    private static final long LOSS_NOTED_MILLIS = 300_000;

    private final SourceContext context;
    private final ReplicaSet set;
    private String host = "";
    private long linesRead;
    private long readMillis;
    private long dueMillis;
    private long lostMillis;

    LogPoll(SourceContext context, ReplicaSet set) {
        this.context = context;
        this.set = set;
    }

    @Override
    public Future<String> read() {
        if (context.now() < dueMillis) {
            return Future.succeededFuture(note());
        }
        String primary = set.hosts().get(0);
        return LogReader.read(set.primaryGateway()).map(log -> {
            boolean continues = readMillis != 0 && primary.equals(host) && log.written() >= linesRead;
            long fresh = continues ? log.written() - linesRead : log.lines().size();
            // Another member's log, or a new process's, has no place to go on from, so there the time decides.
            long since = continues ? 0 : Math.max(readMillis, context.now() - TopShapes.WINDOW_SECONDS * 1000L);
            log.last(fresh).slowOperationsWith("planSummary").forEach(line -> take(line, since));
            noteRefusals(log.last(fresh), since);
            lostMillis = fresh > log.lines().size() ? context.now() : lostMillis;
            dueMillis = context.now() + (continues ? restMillis(fresh, log) : 0);
            host = primary;
            linesRead = log.written();
            readMillis = context.now();
            return note();
        });
    }

    /**
     * The server always sends all the lines that it holds, so the next read waits until about a third of them are new.
     */
    private long restMillis(long fresh, ServerLog log) {
        return Math.min(
                MAX_REST_MILLIS, (context.now() - readMillis) * log.lines().size() / (3 * Math.max(1, fresh)));
    }

    private String note() {
        return lostMillis != 0 && context.now() - lostMillis < LOSS_NOTED_MILLIS
                ? "the log turned over between two reads, so some slow operations were missed"
                : "";
    }

    /** One refusal can make two lines, so a connection counts once in a tenth of a second. */
    private void noteRefusals(ServerLog log, long sinceMillis) {
        List<Reply> refusals = log.refusalsAtSizeLimit().toList();
        LongSummaryStatistics times = refusals.stream()
                .map(line -> Map.entry(
                        line.text("ctx"),
                        Math.min(context.now(), context.clocks.toAgentTime(set.shard, line.millis("t"))) / 100 * 100))
                .distinct()
                .mapToLong(Map.Entry::getValue)
                .filter(at -> at > sinceMillis)
                .summaryStatistics();
        if (times.getCount() > 0) {
            refusals.stream()
                    .flatMap(line -> refusedId(line).stream())
                    .findFirst()
                    .ifPresent(filter -> context.targets.seek(set.shard, filter));
            context.emit(new RefusedWrites(set.shard, (double) times.getCount(), times.getMin(), times.getMax()));
        }
    }

    /**
     * A filter for the id with which the error ends, up to 8.0, if that is a whole number, a plain string or an
     * ObjectId.
     */
    private static Optional<BsonDocument> refusedId(Reply line) {
        return REFUSED_ID
                .matcher(line.text("attr", "error"))
                .results()
                .findFirst()
                .map(id -> BsonDocument.parse("{_id: " + id.group(1) + "}"));
    }

    private void take(Reply line, long sinceMillis) {
        Reply attr = line.child("attr");
        Namespace namespace = Namespace.parse(attr.text("ns"));
        long end = Math.min(context.now(), context.clocks.toAgentTime(set.shard, line.millis("t")));
        if (attr.text("appName").equals(Deployment.APP_NAME)
                || !context.tuning().watches(namespace)) {
            return;
        }
        boolean laterBatch = attr.has("originatingCommand");
        Reply command = attr.child(laterBatch ? "originatingCommand" : "command");
        context.shapes.hints.note(namespace, IndexTerms.hint(command));
        if (end <= sinceMillis) {
            return;
        }
        double millis = attr.numberOr(0, "durationMillis");
        ShapeParser.shape(namespace, command)
                .filter(shape -> !command.isTrue("tailable"))
                .ifPresent(shape -> {
                    context.activity.used(namespace);
                    Plan plan = ShapeParser.plan(attr.text("planSummary"));
                    if (attr.has("errName") && !line.has("truncated")) {
                        context.targets.consider(shape, plan, millis / 1000, ShapeParser.replayableFilter(command));
                    }
                    context.shapes.logged(
                            new ShapeLedger.Runner(shape, plan, attr.text("appName")),
                            end,
                            laterBatch ? OptionalLong.empty() : OptionalLong.of(end - (long) millis),
                            millis / 1000,
                            Math.max(attr.numberOr(0, "docsExamined"), attr.numberOr(0, "keysExamined")),
                            Stream.of("nreturned", "nMatched", "ndeleted")
                                    .mapToDouble(name -> attr.numberOr(0, name))
                                    .max()
                                    .orElse(0));
                });
    }
}
