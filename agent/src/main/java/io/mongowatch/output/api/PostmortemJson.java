package io.mongowatch.output.api;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Detectors;
import io.mongowatch.finding.Finding;
import io.mongowatch.history.QueryAnswer;
import io.mongowatch.json.Json;
import io.mongowatch.model.Unit;
import io.mongowatch.model.operation.Cost;
import io.mongowatch.model.operation.Runs;
import io.mongowatch.offline.LoggedQueries;
import io.mongowatch.offline.MemberEvent;
import io.mongowatch.offline.Period;
import io.mongowatch.offline.Postmortem;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The report of {@code postmortem}. Its episodes and queries have the forms of the API. */
public record PostmortemJson(
        String from,
        String until,
        List<String> summary,
        List<EpisodeJson> episodes,
        List<Event> events,
        List<QueriesJson.Query> queries,
        int totalQueries,
        List<PlanChange> planChanges,
        List<Server> servers,
        List<String> notShown,
        List<Input> inputs) {
    record Event(@JsonUnwrapped EventJson event, String member) {}

    record PlanChange(String shapeId, String namespace, String queryShape, List<PlanUse> plans) {}

    record PlanUse(
            String plan, @Nullable String from, @Nullable String until, QueriesJson.@Nullable Measured logged) {}

    record Server(
            String name,
            @Nullable String shard,
            @Nullable String version,
            boolean router,
            boolean judged,
            Map<String, Number> worst) {}

    record Input(
            String path,
            String kind,
            @Nullable String from,
            @Nullable String until,
            long records,
            long skipped,
            @Nullable String problem) {}

    public static String of(Postmortem result, List<String> summary) {
        LoggedQueries queries = result.queries();
        QueryAnswer whole =
                new QueryAnswer(List.of(), queries.total(), 0, 0, queries.allSeconds(), 0, Optional.empty());
        return Json.pretty(new PostmortemJson(
                time(result.period().fromMillis()),
                time(result.period().untilMillis()),
                summary,
                result.episodes().stream()
                        .map(finding -> episode(finding, result.cluster()))
                        .toList(),
                result.events().stream().map(PostmortemJson::event).toList(),
                queries.shapes().stream()
                        .map(query -> QueriesJson.query(answer(query), whole))
                        .toList(),
                queries.total(),
                queries.withSeveralPlans().stream()
                        .map(PostmortemJson::planChange)
                        .toList(),
                result.members().stream().map(PostmortemJson::server).toList(),
                result.unseen(),
                result.inputs().stream()
                        .map(file -> new Input(
                                file.path(),
                                file.kind().label(),
                                from(file.period()),
                                until(file.period()),
                                file.records(),
                                file.skipped(),
                                JsonValues.text(file.problem())))
                        .toList()));
    }

    private static String time(long millis) {
        return Instant.ofEpochMilli(millis).toString();
    }

    private static @Nullable String from(Period period) {
        return period.isEmpty() ? null : time(period.fromMillis());
    }

    private static @Nullable String until(Period period) {
        return period.isEmpty() ? null : time(period.untilMillis());
    }

    private static EpisodeJson episode(Finding finding, String cluster) {
        DetectorSpec spec = Detectors.specs().stream()
                .filter(each -> each.kind().equals(finding.kind()))
                .findFirst()
                .orElseThrow();
        return EpisodeJson.of(
                FindingJson.of(finding, spec.title(), cluster, null, Placeholders.of(finding.diagnosis(), true), false),
                finding.episode(),
                spec.sizeUnit());
    }

    private static Event event(MemberEvent event) {
        Period period = event.period();
        return new Event(
                new EventJson(
                        event.kind().label(),
                        time(period.fromMillis()),
                        period.millis() > 0 ? until(period) : null,
                        JsonValues.text(event.collection()),
                        JsonValues.text(event.member().shard()),
                        event.summary()),
                event.member().host());
    }

    private static QueryAnswer.Query answer(LoggedQueries.Query query) {
        Map<String, Double> plans = new LinkedHashMap<>();
        query.plans().stream()
                .sorted(Comparator.comparingDouble(use -> -use.runs().seconds()))
                .forEach(use -> plans.put(use.plan(), use.runs().seconds()));
        return new QueryAnswer.Query(
                query.id(),
                query.namespace().toString(),
                query.text(),
                new Cost(Cost.Sampled.NONE, query.runs(), Runs.NONE),
                Cost.NONE,
                query.apps(),
                plans);
    }

    private static PlanChange planChange(LoggedQueries.Query query) {
        return new PlanChange(
                query.id(),
                query.namespace().toString(),
                query.text(),
                query.plans().stream()
                        .map(use -> new PlanUse(
                                use.plan(),
                                from(use.period()),
                                until(use.period()),
                                QueriesJson.Measured.of(use.runs(), true)))
                        .toList());
    }

    private static Server server(Postmortem.Member member) {
        Map<String, Number> worst = new LinkedHashMap<>();
        member.peaks()
                .forEach((peak, value) -> worst.put(
                        peak.label() + (peak.unit == Unit.COUNT ? "" : "_" + peak.unit.label()),
                        JsonValues.rounded(value)));
        return new Server(
                member.id().host(),
                JsonValues.text(member.id().shard()),
                JsonValues.text(member.version()),
                member.router(),
                member.isJudged(),
                worst);
    }
}
