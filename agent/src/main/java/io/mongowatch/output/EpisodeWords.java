package io.mongowatch.output;

import static io.mongowatch.model.Unit.SECONDS;

import io.mongowatch.finding.Episode;
import java.time.Duration;

/** An episode's end in a sentence, for notifications, the page and reports. */
final class EpisodeWords {
    private EpisodeWords() {}

    /** Empty while it is open. */
    static String ending(Episode episode) {
        Episode.End end = episode.end();
        if (end == null) {
            return "";
        }
        String length = SECONDS.format(
                (double) Duration.between(episode.startedAt(), end.endedAt()).toSeconds());
        return switch (end.outcome()) {
            case CLEARED -> "It cleared after " + length + ".";
            case FINISHED -> "It ran to its end after " + length + ".";
            case COMMITTED -> "It was committed after " + length + ".";
            case ABORTED -> "It was aborted after " + length + ".";
            case NO_REPAIR_SEEN -> "It is no longer listed, but no repair was seen, so the damage may remain.";
            case SUPERSEDED -> "It is not mended: another finding now reports the same fault.";
            case SUBJECT_GONE -> "It ended after " + length + ", when what it was about was dropped or removed.";
            case LOST_SIGHT -> "The agent stopped judging it after " + length + ", so it may not be mended.";
        };
    }
}
