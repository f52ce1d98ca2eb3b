package io.mongowatch.output.api;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.engine.lifecycle.PastReport;
import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.finding.Finding;
import io.mongowatch.history.HistoryAnswer;
import io.mongowatch.json.Json;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.CollectionHour;
import io.mongowatch.output.CheckResult;
import io.mongowatch.output.Links;
import io.mongowatch.output.report.Opening;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A snapshot as JSON text: the answers of the API's routes, and the report of {@code check}. */
public final class JsonReport {
    private final Links links;
    private final boolean redact;
    private final List<DetectorSpec> specs;
    private final Map<String, DetectorSpec> specsByKind = new HashMap<>();

    record FindingsAnswer(List<FindingJson> findings) {}

    record StatusAnswer(
            @JsonUnwrapped StatusJson status,
            @JsonUnwrapped WatchJson watch,
            String version,
            List<String> notes,
            @Nullable String reloadError,
            @Nullable String nextTryAt) {}

    record EpisodesAnswer(
            List<EpisodeJson> episodes,
            List<EventJson> events,
            boolean complete,
            @JsonUnwrapped WatchJson watch) {}

    record CollectionsAnswer(List<CollectionJson> collections, int total, List<String> leftOut) {}

    record CheckAnswer(
            boolean blind,
            List<String> outlook,
            List<FindingJson> findings,
            @Nullable List<EpisodeJson> episodes,
            @Nullable LookBackJson lookBack,
            @Nullable List<CollectionJson> collections,
            IndexesJson indexes,
            @JsonUnwrapped StatusJson status) {}

    public JsonReport(Links links, List<DetectorSpec> specs, boolean redact) {
        this.redact = redact;
        this.links = links;
        this.specs = specs;
        specs.forEach(spec -> specsByKind.put(spec.kind(), spec));
    }

    public String findings(Snapshot snapshot) {
        return Json.write(new FindingsAnswer(firing(snapshot)));
    }

    /** The reload's error is empty unless the last one was refused. */
    public String status(
            Snapshot snapshot,
            long ageMillis,
            String version,
            List<String> notes,
            String reloadError,
            @Nullable Instant nextTry) {
        return Json.write(new StatusAnswer(
                status(snapshot, ageMillis),
                WatchJson.of(snapshot),
                version,
                notes,
                JsonValues.text(reloadError),
                JsonValues.text(nextTry)));
    }

    public String episodes(Snapshot snapshot, HistoryAnswer past) {
        return Json.write(new EpisodesAnswer(
                episodes(snapshot, past.episodes()),
                past.events().stream().map(EventJson::of).toList(),
                past.complete(),
                WatchJson.of(snapshot)));
    }

    public String collections(
            Snapshot snapshot,
            CollectionQuery.Page page,
            CollectionQuery query,
            Function<Namespace, List<CollectionHour>> hours) {

        return Json.write(new CollectionsAnswer(
                page.rows().stream()
                        .map(view -> CollectionJson.of(
                                view, query.namespace().isEmpty() ? null : hours.apply(view.namespace())))
                        .toList(),
                page.total(),
                snapshot.basis().leftOut()));
    }

    public String indexes(CollectionQuery.Page page) {
        return Json.write(IndexesJson.of(page.rows()));
    }

    public String check(CheckResult result) {
        return Json.pretty(checked(result));
    }

    CheckAnswer checked(CheckResult result) {
        Snapshot snapshot = result.snapshot();
        PastReport past = result.past();
        Opening opening = new Opening(result);
        return new CheckAnswer(
                opening.blindness().isPresent(),
                opening.outlook(),
                firing(snapshot),
                past == null ? null : episodes(snapshot, past.together(snapshot.findings())),
                past == null ? null : LookBackJson.of(past, specs),
                result.untilDone()
                        ? result.collectionsBySize().stream()
                                .map(view -> CollectionJson.of(view, null))
                                .toList()
                        : null,
                IndexesJson.of(result.collectionsBySize()),
                status(snapshot, 0));
    }

    private List<EpisodeJson> episodes(Snapshot snapshot, List<Finding> findings) {
        return findings.stream().map(finding -> episode(snapshot, finding)).toList();
    }

    private EpisodeJson episode(Snapshot snapshot, Finding finding) {
        return EpisodeJson.of(
                finding(snapshot, finding), finding.episode(), specOf(finding).flatMap(DetectorSpec::sizeUnit));
    }

    private StatusJson status(Snapshot snapshot, long ageMillis) {
        return StatusJson.of(
                snapshot, ageMillis, finding -> finding(snapshot, finding), finding -> episode(snapshot, finding));
    }

    String home() {
        return links.home();
    }

    List<FindingJson> firing(Snapshot snapshot) {
        return snapshot.findings().stream()
                .map(finding -> finding(snapshot, finding))
                .toList();
    }

    private FindingJson finding(Snapshot snapshot, Finding finding) {
        return FindingJson.of(
                finding,
                specOf(finding).map(DetectorSpec::title).orElse(null),
                snapshot.cluster(),
                links,
                Placeholders.of(finding.diagnosis(), redact),
                snapshot.muted().stream()
                        .anyMatch(muted ->
                                muted.episode().id().equals(finding.episode().id())));
    }

    /** The history can hold kinds that another release knew. */
    private Optional<DetectorSpec> specOf(Finding finding) {
        return Optional.ofNullable(specsByKind.get(finding.kind()));
    }
}
