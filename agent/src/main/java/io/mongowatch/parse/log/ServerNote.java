package io.mongowatch.parse.log;

import io.mongowatch.model.Printable;
import io.mongowatch.parse.Reply;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a line of a log says of the server itself.
 *
 * @param text what its kind says; otherwise empty
 * @param delays of a configuration, the seconds by which each member is meant to trail
 */
public record ServerNote(Kind kind, String text, Map<String, Double> delays) {
    private static final Pattern SIGNAL = Pattern.compile("Got signal: \\d{1,2}");
    private static final Pattern OWN_WORDS = Pattern.compile("[\\w ,.:'-]{1,100}");
    private static final int MAX_TEXT = 300;
    private static final int SIGNAL_RECEIVED = 23377;

    /** SIGUSR1, on Linux and on macOS, only rotates the log. */
    private static final Set<Double> ROTATING_SIGNALS = Set.of(10.0, 30.0);

    /** The kinds of note, with the ids of their lines. */
    public enum Kind {
        /** The text is the host and port, as for the next. */
        STARTED(4615611),
        /** It heads each file after a rotation. */
        HOST(20721),
        MEMBER_NAME(21393),
        /** The text is the set's name. */
        CONFIGURATION(21392, 20722, 5853300),
        VERSION(23403),
        STOPPING(SIGNAL_RECEIVED, 23138, 4695400),
        UNCLEAN_START(22271),
        /** The text is the server's message, without its attributes. */
        FATAL,
        /** The text is the earlier state and the new one, with a space between. */
        NEW_STATE(21358),
        /** The text is the collection, as for the next. */
        INDEX_DROPPED(51806, 20344),
        INDEX_BUILT(20345),
        /** The text is the collection, if the line names it. */
        WRITE_REFUSED,
        CONNECTION_REFUSED(22942),
        /** The text is the application. */
        CLIENT(51800),
        FSYNC_LOCK(20462),
        FSYNC_UNLOCK(20466);

        @SuppressWarnings("ImmutableEnumChecker") // The list cannot be changed.
        private final List<Integer> ids;

        Kind(Integer... ids) {
            this.ids = List.of(ids);
        }
    }

    private static final Map<Integer, Kind> KINDS = Stream.of(Kind.values())
            .flatMap(kind -> kind.ids.stream().map(id -> Map.entry(id, kind)))
            .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));

    private static final int FATAL_MESSAGE = 6384300;

    static boolean isOne(int id) {
        return KINDS.containsKey(id) || id == FATAL_MESSAGE;
    }

    static Optional<ServerNote> of(int id, Reply line, boolean refusesAWrite) {
        Reply attr = line.child("attr");
        if (line.text("s").equals("F")) {
            return Optional.of(new ServerNote(Kind.FATAL, fatalWords(line), Map.of()));
        }
        Kind kind = refusesAWrite ? Kind.WRITE_REFUSED : KINDS.get(id);
        return Optional.ofNullable(kind)
                .filter(known ->
                        known != Kind.INDEX_BUILT || !attr.text("index").equals("_id_"))
                .filter(known -> id != SIGNAL_RECEIVED || !ROTATING_SIGNALS.contains(attr.numberOr(0, "signal")))
                .filter(known -> known != Kind.FSYNC_UNLOCK || attr.numberOr(0, "lockCount") == 0)
                .map(known -> new ServerNote(
                        known, Printable.cut(text(known, attr), MAX_TEXT, "…"), delays(attr.child("config"))));
    }

    private static String text(Kind kind, Reply attr) {
        return switch (kind) {
            case STARTED, HOST ->
                attr.text("host").replaceFirst(":\\d+$", "") + ":"
                        + (attr.text("port").isEmpty()
                                ? String.valueOf((int) attr.numberOr(0, "port"))
                                : attr.text("port"));
            case MEMBER_NAME -> attr.text("hostAndPort");
            case CONFIGURATION -> attr.text("config", "_id");
            case VERSION -> attr.text("buildInfo", "version");
            case NEW_STATE -> attr.text("oldState") + " " + attr.text("newState");
            case INDEX_DROPPED, INDEX_BUILT -> attr.text("namespace");
            case WRITE_REFUSED -> attr.text("ns").contains(".$cmd") ? "" : attr.text("ns");
            case CLIENT -> attr.text("doc", "application", "name");
            default -> "";
        };
    }

    /** The attributes of a fatal line may quote a document. */
    private static String fatalWords(Reply line) {
        Matcher signal = SIGNAL.matcher(line.text("attr", "message"));
        if (signal.find()) {
            return signal.group();
        }
        Matcher words = OWN_WORDS.matcher(line.text("msg").strip());
        return line.numberOr(0, "id") != FATAL_MESSAGE && words.matches() ? words.group() : "";
    }

    private static Map<String, Double> delays(Reply config) {
        return config.children("members").stream()
                .collect(Collectors.toMap(
                        member -> member.text("host"),
                        member -> member.numberOr(member.numberOr(0, "slaveDelay"), "secondaryDelaySecs"),
                        Math::max));
    }
}
