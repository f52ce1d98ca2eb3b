package io.mongowatch.output;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.engine.PastReport;
import io.mongowatch.engine.Snapshot;
import io.mongowatch.finding.Finding;
import io.mongowatch.history.Past;
import io.mongowatch.json.Json;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A snapshot as JSON text: the answers of the API's routes, and the report of {@code check}. */
public final class JsonReport {
    private final Links links;
    private final List<DetectorSpec> specs;
    private final Map<String, String> titles = new HashMap<>();

    record FindingsAnswer(List<FindingJson> findings) {}

    record StatusAnswer(@JsonUnwrapped StatusJson status, String version, List<String> notes) {}

    record EpisodesAnswer(List<EpisodeJson> episodes, List<EventJson> events, boolean complete) {}

    record CheckAnswer(
            List<FindingJson> findings,
            @Nullable List<EpisodeJson> episodes,
            @Nullable LookBackJson lookBack,
            @JsonUnwrapped StatusJson status) {}

    public JsonReport(Links links, List<DetectorSpec> specs) {
        this.links = links;
        this.specs = specs;
        specs.forEach(spec -> titles.put(spec.kind(), spec.title()));
    }

    public String findings(Snapshot snapshot) {
        return Json.write(new FindingsAnswer(firing(snapshot)));
    }

    public String status(Snapshot snapshot, long ageMillis, String version, List<String> notes) {
        return Json.write(new StatusAnswer(status(snapshot, ageMillis), version, notes));
    }

    public String episodes(Snapshot snapshot, Past past) {
        return Json.write(new EpisodesAnswer(
                episodes(snapshot, past.episodes()),
                past.events().stream().map(EventJson::of).toList(),
                past.complete()));
    }

    /** The past is null unless it was looked at. */
    public String check(Snapshot snapshot, @Nullable PastReport past) {
        return Json.pretty(new CheckAnswer(
                firing(snapshot),
                past == null ? null : episodes(snapshot, past.together(snapshot.findings())),
                past == null ? null : LookBackJson.of(past, specs),
                status(snapshot, 0)));
    }

    private List<EpisodeJson> episodes(Snapshot snapshot, List<Finding> findings) {
        return findings.stream()
                .map(finding -> EpisodeJson.of(finding(snapshot, finding), finding.episode()))
                .toList();
    }

    private StatusJson status(Snapshot snapshot, long ageMillis) {
        return StatusJson.of(snapshot, ageMillis, finding -> finding(snapshot, finding));
    }

    private List<FindingJson> firing(Snapshot snapshot) {
        return snapshot.findings().stream()
                .map(finding -> finding(snapshot, finding))
                .toList();
    }

    private FindingJson finding(Snapshot snapshot, Finding finding) {
        return FindingJson.of(finding, titles.get(finding.kind()), snapshot.cluster(), links);
    }
}
