package io.mongowatch.output;

import static io.mongowatch.output.JsonValues.known;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.mongowatch.finding.Episode;
import org.jspecify.annotations.Nullable;

/** An episode as the API gives it: its finding's fields, and its own. */
record EpisodeJson(
        @JsonUnwrapped FindingJson finding,
        String detectedAt,
        String peakSeverity,
        String peakAt,
        @Nullable Double peakSize,
        @Nullable String endedAt) {
    static EpisodeJson of(FindingJson finding, Episode episode) {
        Episode.End end = episode.end();
        return new EpisodeJson(
                finding,
                episode.detectedAt().toString(),
                episode.peak().severity().label(),
                episode.peak().at().toString(),
                known(episode.peak().size()),
                end == null ? null : end.endedAt().toString());
    }
}
