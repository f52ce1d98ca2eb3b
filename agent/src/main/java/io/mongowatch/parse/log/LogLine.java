package io.mongowatch.parse.log;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.mongowatch.parse.Reply;
import java.io.IOException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.Optional;

/**
 * One line of a log file, without any value of a user's.
 *
 * @param prefix what a journal or a container runtime has put before it
 * @param context the thread or connection that wrote it
 */
public record LogLine(
        String prefix, long atMillis, String context, Optional<LoggedRun> run, Optional<ServerNote> note) {
    /** Dates outside these years are damage. */
    private static final long EARLIEST_MILLIS =
            Instant.parse("2000-01-01T00:00:00Z").toEpochMilli();

    private static final long LATEST_MILLIS =
            Instant.parse("2200-01-01T00:00:00Z").toEpochMilli();

    /** Empty if these bytes are no whole line of a JSON log. */
    public static Optional<LogLine> parse(byte[] bytes, int from, int until) {
        // This is only searched. Each byte is one character, so that its places are those of the bytes.
        String text = new String(bytes, from, until - from, ISO_8859_1);
        int start = text.indexOf('{');
        if (start < 0 || !text.stripTrailing().endsWith("}")) {
            return Optional.empty();
        }
        try {
            Reply line = LogJson.read(bytes, from + start, until, id -> LoggedRun.isOne(id) || ServerNote.isOne(id));
            long atMillis =
                    OffsetDateTime.parse(line.text("t", "$date")).toInstant().toEpochMilli();
            int id = (int) line.number("id");
            return Optional.of(new LogLine(
                            new String(bytes, from, start, UTF_8),
                            atMillis,
                            line.text("ctx"),
                            LoggedRun.isOne(id) ? LoggedRun.of(id, line, atMillis) : Optional.empty(),
                            ServerNote.of(id, line, SizeRefusals.isOne(text))))
                    .filter(read -> isPlausible(atMillis));
        } catch (IOException | RuntimeException damaged) {
            return Optional.empty();
        }
    }

    public static boolean isPlausible(long millis) {
        return millis >= EARLIEST_MILLIS && millis < LATEST_MILLIS;
    }
}
