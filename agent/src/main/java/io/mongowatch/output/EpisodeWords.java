package io.mongowatch.output;

import static io.mongowatch.model.Unit.SECONDS;

import io.mongowatch.finding.Episode;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;

/** An episode's end in a sentence, for notifications, the page and reports. */
public final class EpisodeWords {
    private static final DateTimeFormatter SECOND =
            DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss", Locale.ROOT).withZone(ZoneOffset.UTC);

    private EpisodeWords() {}

    /** A moment in UTC, to the second. */
    public static String second(Instant at) {
        return SECOND.format(at);
    }

    /** Empty while it is open. */
    public static String ending(Episode episode) {
        Episode.End end = episode.end();
        if (end == null) {
            return "";
        }
        String length = SECONDS.format(
                (double) Duration.between(episode.startedAt(), end.endedAt()).toSeconds());
        String when = episode.endedAfter()
                .map(seen -> "at an unknown time between " + SECOND.format(seen) + " and "
                        + SECOND.format(end.endedAt()) + " UTC")
                .orElse("after " + length);
        return switch (end.outcome()) {
            case CLEARED -> "It cleared " + when + ".";
            case FINISHED -> "It ran to its end " + when + ".";
            case COMMITTED -> "It was committed " + when + ".";
            case ABORTED -> "It was aborted " + when + ".";
            case NO_REPAIR_SEEN -> "It is no longer listed, but no repair was seen, so the damage may remain.";
            case SUPERSEDED -> "It is not mended: another finding now reports the same fault.";
            case SUBJECT_GONE -> "It ended " + when + ", when what it was about was dropped or removed.";
            case LOST_SIGHT -> "The agent stopped judging it after " + length + ", so it may not be mended.";
        };
    }
}
