package io.mongowatch.parse.log;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.operation.Runs;
import io.mongowatch.parse.IndexTerms;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.operation.OperationRun;
import io.mongowatch.parse.operation.ShapeParser;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A slow operation in a log.
 *
 * @param endMillis on the agent's clock
 */
public record SlowQuery(Reply line, long endMillis) {
    /** Those that a shard planned. */
    public static Stream<SlowQuery> planned(ServerLog log) {
        return with(log, "planSummary");
    }

    /** Those that a router sent to several shards, other than batches of writes. */
    public static Stream<SlowQuery> scattered(ServerLog log) {
        return with(log, "nShards")
                .filter(query -> query.attr().numberOr(0, "nShards") > 1
                        && !query.attr().has("command", "insert")
                        && !query.attr().text("ns").contains(".$cmd"));
    }

    private static Stream<SlowQuery> with(ServerLog log, String attribute) {
        return log.slowOperationsWith(attribute).map(line -> new SlowQuery(line, log.atMillis(line)));
    }

    public Namespace namespace() {
        return Namespace.parse(attr().text("ns"));
    }

    public String appName() {
        return attr().text("appName");
    }

    public String hint() {
        return IndexTerms.hint(command());
    }

    /** Empty if it has no shape, or only waits on a tailing cursor. */
    public Optional<OperationRun> run() {
        return ShapeParser.shape(namespace(), command())
                .filter(shape -> !command().isTrue("tailable"))
                .map(shape -> new OperationRun(
                        shape,
                        ShapeParser.plan(attr().text("planSummary")),
                        appName(),
                        "",
                        attr().numberOr(0, "durationMillis") / 1000,
                        isLaterBatch(),
                        ShapeParser.replayableFilter(command()),
                        OperationRun.Page.of(command())));
    }

    /** Whether the line holds the whole of its command. */
    public boolean isWhole() {
        return !line.has("truncated");
    }

    public boolean isWholeFailure() {
        return attr().has("errName") && isWhole();
    }

    /** A later batch adds to its run's figures, and is no further run. */
    public Runs runs() {
        return new Runs(
                isLaterBatch() ? 0 : 1,
                attr().numberOr(0, "durationMillis") / 1000,
                attr().numberOr(0, "docsExamined"),
                attr().numberOr(0, "keysExamined"),
                greatest("nreturned", "nMatched", "ndeleted"));
    }

    private double greatest(String... counts) {
        return Stream.of(counts)
                .mapToDouble(name -> attr().numberOr(0, name))
                .max()
                .orElse(0);
    }

    /** Whether it tails a cursor or a server's state, so that its time is no work. */
    boolean awaitsNews() {
        Reply command = command();
        return command.isTrue("tailable")
                || command.has("maxAwaitTimeMS")
                || Reply.first(command.children("pipeline")).has("$changeStream");
    }

    boolean isLaterBatch() {
        return attr().has("originatingCommand");
    }

    Reply command() {
        return attr().child(isLaterBatch() ? "originatingCommand" : "command");
    }

    private Reply attr() {
        return line.child("attr");
    }
}
