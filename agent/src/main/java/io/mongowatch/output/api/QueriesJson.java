package io.mongowatch.output.api;

import static io.mongowatch.output.api.JsonValues.rounded;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.mongowatch.history.QueryAnswer;
import io.mongowatch.json.Json;
import io.mongowatch.model.operation.Cost;
import io.mongowatch.model.operation.QueryChange;
import io.mongowatch.model.operation.Runs;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The body of {@code /api/v1/queries}. */
public record QueriesJson(
        List<Query> queries,
        int total,
        Number watchedSeconds,
        @Nullable Number againstWatchedSeconds,
        Number otherSeconds,
        @Nullable LoadJson chart) {
    /** One shape. What compares it with an earlier span is null unless that span was watched. */
    record Query(
            String shapeId,
            String namespace,
            String queryShape,
            List<String> appNames,
            List<String> plans,
            Number share,
            @JsonUnwrapped Figures figures,
            Map<String, Number> secondsByApp,
            Map<String, Number> secondsByPlan,
            @Nullable String change,
            @Nullable Figures against) {}

    /** The first three come from the source that the basis names. */
    record Figures(
            Number seconds,
            @Nullable Number executions,
            @Nullable Double latencySeconds,
            String basis,
            @Nullable Measured logged,
            @Nullable Measured counted) {
        static Figures of(Cost cost) {
            return new Figures(
                    rounded(cost.seconds()),
                    cost.executions().isPresent() ? Math.round(cost.executions().getAsDouble()) : null,
                    JsonValues.known(cost.latencySeconds()),
                    cost.basis().label(),
                    Measured.of(cost.logged(), true),
                    Measured.of(cost.counted(), cost.counted().examined() > 0));
        }
    }

    /** Before 8.0, {@code $queryStats} does not say what was examined. */
    record Measured(
            Number executions,
            Number seconds,
            @Nullable Number documentsExamined,
            @Nullable Number keysExamined,
            Number returned) {
        static @Nullable Measured of(Runs runs, boolean knowsExamined) {
            return runs.equals(Runs.NONE)
                    ? null
                    : new Measured(
                            rounded(runs.executions()),
                            rounded(runs.seconds()),
                            knowsExamined ? rounded(runs.documents()) : null,
                            knowsExamined ? rounded(runs.keys()) : null,
                            rounded(runs.returned()));
        }
    }

    public static String of(QueryAnswer answer) {
        return Json.write(new QueriesJson(
                answer.queries().stream().map(query -> query(query, answer)).toList(),
                answer.total(),
                rounded(answer.watchedSeconds()),
                answer.earlierWatchedSeconds() > 0 ? rounded(answer.earlierWatchedSeconds()) : null,
                rounded(answer.otherSeconds()),
                answer.chart().map(chart -> LoadJson.cutBy("plan", chart)).orElse(null)));
    }

    static Query query(QueryAnswer.Query query, QueryAnswer answer) {
        boolean compared = answer.earlierWatchedSeconds() > 0 && answer.watchedSeconds() > 0;
        return new Query(
                query.shapeId(),
                query.namespace(),
                query.shape(),
                List.copyOf(query.apps().keySet()),
                List.copyOf(query.plans().keySet()),
                rounded(answer.allSeconds() > 0 ? query.cost().seconds() / answer.allSeconds() : 0),
                Figures.of(query.cost()),
                rounded(query.apps()),
                rounded(query.plans()),
                compared
                        ? QueryChange.between(
                                        query.earlier(),
                                        answer.earlierWatchedSeconds(),
                                        query.cost(),
                                        answer.watchedSeconds())
                                .label()
                        : null,
                compared ? Figures.of(query.earlier()) : null);
    }
}
