package io.mongowatch.offline;

import io.mongowatch.parse.log.LogLine;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One process's lines in one file. A file from Compose or a journal may mix those of several. */
final class LogStream implements EventLog.Witness {
    private static final Pattern COLOUR = Pattern.compile("\\e\\[[\\d;]*m");
    private static final Pattern SOURCE =
            Pattern.compile("^\\s*(\\S+)\\s*\\||^\\[(pod/[^]]+)]|(?<!\\S)(\\S+ [^\\s\\[]+(?:\\[\\d+])?): $");
    private static final int MAX_PREFIX = 400;
    private static final int TELLING_LINES = 10;

    final int number;
    final String path;

    /** The container, or the host and process, that its prefix names; empty without one. */
    final String source;

    /** What it shares with the logs before and after a rotation or a restart. */
    final String family;

    Period period = Period.NONE;
    String host = "";
    String memberName = "";
    String set = "";
    StatedVersion version = StatedVersion.NONE;
    boolean router;

    @Nullable
    Server server;

    /** Up to here another file has the same lines. */
    long repeatedUntilMillis;

    /** A hash of its first lines, which its copies share. */
    int beginning;

    private int hashedLines;

    LogStream(int number, String path, String source) {
        this.number = number;
        this.path = path;
        this.source = source;
        family = source.isEmpty()
                ? path.replaceFirst("\\.(gz|xz|bz2|zip)$", "")
                        .replaceFirst("(?<=\\.log)[.-]\\d[^/]*$|\\.\\d{4}-\\d\\d-\\d\\dT[^/]*$", "")
                : Servers.directoryOf(path) + source.replaceFirst("\\[\\d+]$", "");
    }

    void note(LogLine line) {
        period = period.with(line.atMillis());
        if (hashedLines < TELLING_LINES) {
            hashedLines++;
            beginning = Objects.hash(beginning, line);
        }
    }

    static String sourceOf(String prefix) {
        if (prefix.isEmpty() || prefix.length() > MAX_PREFIX) {
            return "";
        }
        Matcher found = SOURCE.matcher(COLOUR.matcher(prefix).replaceAll("").replace("\uFEFF", ""));
        return found.find()
                ? Stream.of(found.group(1), found.group(2), found.group(3))
                        .filter(Objects::nonNull)
                        .findFirst()
                        .orElseThrow()
                : "";
    }

    @Override
    public Optional<Server> serverAt(long millis) {
        return Optional.ofNullable(millis > repeatedUntilMillis ? server : null);
    }
}
