package io.mongowatch.history;

import io.mongowatch.model.operation.Cost;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Answers one {@link QuerySearch}. It ranks by figures alone, and reads the texts of only those that it lists. */
final class QueryReader {
    private static final int MAX_STEPS = 360;
    private static final int MAX_PARTS = 10;
    private static final String IN_SPAN = " step = ?1 AND at >= ?2 AND at < ?3 ";
    private static final String ROWS = " FROM work JOIN keys ON id = key WHERE" + IN_SPAN;

    private final Tiers tiers;
    private final Sql sql;
    private final QuerySearch search;

    /** The slots of one tier whose middles lie in a span. The present slot counts from its start. */
    private record Span(long step, long from, long until) {
        Object[] with(Object... more) {
            return Stream.concat(Stream.of(step, from, until), Stream.of(more)).toArray();
        }
    }

    private record Part(String name, Cost cost) {}

    QueryReader(Tiers tiers, QuerySearch search) {
        this.tiers = tiers;
        sql = tiers.sql();
        this.search = search;
    }

    private Span spanUntil(long untilMillis, boolean isLatest) throws SQLException {
        long since = (untilMillis - (search.untilMillis() - search.sinceMillis())) / 1000;
        long step = tiers.finestFrom(since);
        long until = (untilMillis / 1000 + (isLatest ? step : step / 2)) / step * step;
        return new Span(step, Math.min(until - step, (since + step / 2) / step * step), until);
    }

    QueryAnswer read(long nowMillis) throws SQLException {
        Span span = spanUntil(search.untilMillis(), search.untilMillis() >= nowMillis - 1000);
        Span earlier = search.againstMillis().isPresent()
                ? spanUntil(search.againstMillis().getAsLong(), false)
                : new Span(0, 0, 0);
        Map<String, Cost> all = costs(span);
        Map<String, Cost> before = costs(earlier);
        List<String> ranked = sql
                .query(
                        "SELECT DISTINCT shape_id FROM keys WHERE shape_id != '' AND ?1 IN ('', namespace) AND ?2 IN"
                                + " ('', shape_id) AND instr(lower(namespace || ' ' || shape || ' ' || app),"
                                + " lower(?3))",
                        row -> row.getString(1),
                        search.namespace(),
                        search.shapeId(),
                        search.text())
                .stream()
                .filter(id -> all.containsKey(id) || before.containsKey(id))
                .sorted(Comparator.comparingDouble(id -> -Math.max(
                        all.getOrDefault(id, Cost.NONE).seconds(),
                        before.getOrDefault(id, Cost.NONE).seconds())))
                .toList();
        List<QueryAnswer.Query> listed = new ArrayList<>();
        Map<String, List<Part>> apps = parts("app", span, earlier);
        Map<String, List<Part>> plans = parts("plan", span, earlier);
        for (String id : ranked.subList(0, Math.min(search.limit(), ranked.size()))) {
            listed.addAll(sql.query(
                    "SELECT namespace, shape FROM keys WHERE shape_id = ? LIMIT 1",
                    row -> new QueryAnswer.Query(
                            id,
                            row.getString(1),
                            row.getString(2),
                            all.getOrDefault(id, Cost.NONE),
                            before.getOrDefault(id, Cost.NONE),
                            greatest(apps.getOrDefault(id, List.of())),
                            greatest(plans.getOrDefault(id, List.of()))),
                    id));
        }
        listed.sort(Comparator.comparingDouble(query -> -query.cost().seconds()));
        return new QueryAnswer(
                listed,
                ranked.size(),
                watched(span),
                watched(earlier),
                all.values().stream().mapToDouble(Cost::seconds).sum(),
                all.getOrDefault("", Cost.NONE).seconds(),
                search.shapeId().isEmpty() ? Optional.empty() : Optional.of(chart(span)));
    }

    private Map<String, Cost> costs(Span span) throws SQLException {
        return sql
                .query(
                        "SELECT shape_id, " + QueryTables.SUMS + ROWS + "GROUP BY shape_id",
                        QueryReader::part,
                        span.with())
                .stream()
                .collect(Collectors.toMap(Part::name, Part::cost));
    }

    private static Part part(ResultSet row) throws SQLException {
        return new Part(row.getString(1), QueryTables.costIn(row, 2));
    }

    /** Each shape's cost by a column of its keys. A shape that has gone keeps the parts that it had. */
    private Map<String, List<Part>> parts(String column, Span span, Span earlier) throws SQLException {
        Map<String, List<Part>> parts = new HashMap<>();
        for (Span each : List.of(earlier, span)) {
            String query = "SELECT " + column + ", " + QueryTables.SUMS + ", shape_id AS owner" + ROWS + "AND " + column
                    + " != '' GROUP BY shape_id, " + column;
            parts.putAll(sql.query(query, row -> Map.entry(row.getString("owner"), part(row)), each.with()).stream()
                    .collect(Collectors.groupingBy(
                            Map.Entry::getKey, Collectors.mapping(Map.Entry::getValue, Collectors.toList()))));
        }
        return parts;
    }

    private static Map<String, Double> greatest(List<Part> parts) {
        Map<String, Double> seconds = new LinkedHashMap<>();
        parts.stream()
                .sorted(Comparator.comparingDouble(part -> -part.cost().seconds()))
                .limit(MAX_PARTS)
                .forEach(part -> seconds.put(part.name(), part.cost().seconds()));
        return seconds;
    }

    private double watched(Span span) throws SQLException {
        return sql.query("SELECT total(seconds) FROM seen WHERE" + IN_SPAN, row -> row.getDouble(1), span.with())
                .get(0);
    }

    /** It leaves out what {@code $queryStats} has counted, which belongs to no plan. */
    private LoadAnswer chart(Span span) throws SQLException {
        long length = span.until() - span.from();
        long step = span.step() * Math.max(1, (length / span.step() + MAX_STEPS - 1) / MAX_STEPS);
        int steps = (int) ((length + step - 1) / step);
        double[] watched = new double[steps];
        sql.query(
                        "SELECT (at - ?2) / ?4, total(seconds) FROM seen WHERE" + IN_SPAN + "GROUP BY 1",
                        row -> Map.entry(row.getInt(1), row.getDouble(2)),
                        span.with(step))
                .forEach(slot -> watched[slot.getKey()] = slot.getValue());
        Map<String, double[]> plans = new TreeMap<>();
        sql.query(
                        "SELECT plan, " + QueryTables.SUMS + ", (at - ?2) / ?4 AS slot" + ROWS
                                + "AND shape_id = ?5 GROUP BY plan, slot",
                        row -> Map.entry(row.getInt("slot"), part(row)),
                        span.with(step, search.shapeId()))
                .forEach(cell -> {
                    double seconds = cell.getValue().cost().seen().seconds();
                    plans.computeIfAbsent(cell.getValue().name(), unused -> new double[steps])[cell.getKey()] =
                            seconds / Math.max(1, watched[cell.getKey()]);
                });
        return new LoadAnswer(
                1000 * step,
                LongStream.range(0, steps)
                        .mapToObj(i -> 1000 * (span.from() + i * step))
                        .toList(),
                Arrays.stream(watched).mapToObj(seconds -> seconds > 0).toList(),
                plans.entrySet().stream()
                        .sorted(Comparator.comparingDouble(
                                plan -> -Arrays.stream(plan.getValue()).sum()))
                        .limit(MAX_PARTS)
                        .map(plan -> new LoadAnswer.Series(
                                plan.getKey(),
                                Arrays.stream(plan.getValue()).boxed().toList()))
                        .toList(),
                OptionalDouble.empty());
    }
}
