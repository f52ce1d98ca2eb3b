package io.mongowatch.parse.log;


import io.mongowatch.parse.Reply;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/**
 * The last lines of one server's log, which it keeps in memory. They hold user values, so none may be kept.
 *
 * @param written how many lines the process has ever written
 */
public record ServerLog(List<String> lines, long written) {
    private static final String SLOW_OPERATION = "\"id\":51803";

    /** Reads the reply to {@code getLog}. */
    public static ServerLog of(Reply reply) {
        return new ServerLog(reply.texts("log"), (long) reply.numberOr(0, "totalLinesWritten"));
    }

    /** Its last lines, or all if it holds fewer. */
    public ServerLog last(long count) {
        return new ServerLog(lines.subList((int) Math.max(0, lines.size() - count), lines.size()), written);
    }

    /** The lines about slow operations that have an attribute of this name. */
    public Stream<Reply> slowOperationsWith(String attribute) {
        return lines.stream()
                .filter(line -> line.contains(SLOW_OPERATION) && line.contains('"' + attribute + '"'))
                .flatMap(ServerLog::parse);
    }

    /** The lines about single statements of an update, a delete or, with the type {@code msg}, a {@code bulkWrite}. */
    public Stream<Reply> slowStatements() {
        return lines.stream()
                .filter(line -> line.contains(SLOW_OPERATION)
                        && Stream.of("update", "remove", "msg")
                                .anyMatch(type -> line.contains("\"type\":\"" + type + '"')))
                .flatMap(ServerLog::parse);
    }

    /** The lines of one kind. */
    public Stream<Reply> withId(int id) {
        return lines.stream()
                .filter(line -> line.contains("\"id\":" + id + ","))
                .flatMap(ServerLog::parse);
    }

    /**
     * Up to 8.0 a write makes such a line only if it overshoots by 16 KiB or is slow. A change event that is too large
     * is no write.
     */
    public Stream<Reply> refusalsAtSizeLimit() {
        return lines.stream()
                .filter(line -> line.contains("Resulting document after update is larger than")
                        || (line.contains("BSONObjectTooLarge")
                                && line.contains("First element: _id: ")
                                && !line.contains("_id: { _data")))
                .flatMap(ServerLog::parse);
    }

    /** Whether it still holds everything since a time on the server's clock. */
    public boolean reachesBackTo(long serverMillis) {
        return lines.stream()
                .flatMap(ServerLog::parse)
                .findFirst()
                .filter(first -> first.millis("t") <= serverMillis)
                .isPresent();
    }

    private static Stream<Reply> parse(String line) {
        try {
            return Stream.of(new Reply(BsonDocument.parse(line)));
        } catch (RuntimeException e) {
            // The server cuts long lines, and a filter can look like malformed Extended JSON.
            return Stream.empty();
        }
    }
}
