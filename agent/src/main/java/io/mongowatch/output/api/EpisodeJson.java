package io.mongowatch.output.api;

import static io.mongowatch.output.api.JsonValues.known;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.mongowatch.finding.Episode;
import io.mongowatch.model.Unit;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An episode as the API gives it: its finding's fields, and its own. */
record EpisodeJson(
        @JsonUnwrapped FindingJson finding,
        String detectedAt,
        String peakSeverity,
        String peakAt,
        @Nullable Double peakSize,
        @Nullable String peakText,
        @Nullable String endedAt) {
    static EpisodeJson of(FindingJson finding, Episode episode, Optional<Unit> sizeUnit) {
        Double peak = known(episode.peak().size());
        Episode.End end = episode.end();
        // The last figures of a fault can come in after it has ended.
        Instant peakAt = end != null && end.endedAt().isBefore(episode.peak().at())
                ? end.endedAt()
                : episode.peak().at();
        return new EpisodeJson(
                finding,
                episode.detectedAt().toString(),
                episode.peak().severity().label(),
                peakAt.toString(),
                peak,
                peak == null ? null : sizeUnit.map(unit -> unit.format(peak)).orElse(null),
                end == null ? null : end.endedAt().toString());
    }
}
