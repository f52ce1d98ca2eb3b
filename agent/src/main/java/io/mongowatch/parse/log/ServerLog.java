package io.mongowatch.parse.log;

import io.mongowatch.parse.Reply;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/**
 * The last lines of one server's log. They hold user values, so none may be kept.
 *
 * @param written how many lines the process has ever written
 * @param aheadMillis how far the server's clock is ahead of the agent's
 */
public record ServerLog(List<String> lines, long written, long aheadMillis) {
    private static final String SLOW_OPERATION = "\"id\":" + LoggedRun.SLOW_OPERATION;
    private static final int BECAME_PRIMARY = 21331;
    private static final int CLIENT_METADATA = 51800;

    /** Reads the reply to {@code getLog}. */
    public static ServerLog of(Reply reply, long aheadMillis) {
        return new ServerLog(reply.texts("log"), (long) reply.numberOr(0, "totalLinesWritten"), aheadMillis);
    }

    /** Its last lines, or all if it holds fewer. */
    public ServerLog last(long count) {
        return new ServerLog(
                lines.subList((int) Math.max(0, lines.size() - count), lines.size()), written, aheadMillis);
    }

    /** Whether it still holds everything since a time. */
    public boolean reachesBackTo(long millis) {
        return matching(line -> true).limit(1).anyMatch(first -> atMillis(first) <= millis);
    }

    public boolean becamePrimarySince(long millis) {
        return withId(BECAME_PRIMARY).anyMatch(line -> atMillis(line) >= millis);
    }

    /** The application that a connection named when it began, if the log still holds that line. */
    public Optional<String> applicationOf(String connection) {
        return withId(CLIENT_METADATA)
                .filter(line -> line.text("ctx").equals(connection))
                .findFirst()
                .map(line -> line.text("attr", "doc", "application", "name"));
    }

    /** When a line was written, on the agent's clock. */
    long atMillis(Reply line) {
        return line.millis("t") - aheadMillis;
    }

    /** The lines about slow operations whose JSON holds any of these texts between quotes. */
    Stream<Reply> slowOperationsWith(String... texts) {
        return matching(line ->
                line.contains(SLOW_OPERATION) && Stream.of(texts).anyMatch(text -> line.contains('"' + text + '"')));
    }

    Stream<Reply> withId(int id) {
        return matching(line -> line.contains("\"id\":" + id + ","));
    }

    /** Parses only the lines whose text passes a test, which is far cheaper than parsing all. */
    Stream<Reply> matching(Predicate<String> test) {
        return lines.stream().filter(test).flatMap(ServerLog::parse);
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
