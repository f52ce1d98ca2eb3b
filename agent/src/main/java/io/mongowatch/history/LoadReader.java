package io.mongowatch.history;

import static java.util.stream.Collectors.joining;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Answers one {@link LoadQuery} from the finest tier that reaches back far enough. */
final class LoadReader {
    private static final int MAX_STEPS = 900;
    private static final int MAX_SERIES = 10;

    private final Sql sql;
    private final LoadQuery query;
    private final int tier;
    private final long step;
    private final long first;
    private final int steps;

    private record Cell(int step, @Nullable String name, double mean) {}

    LoadReader(Tiers tiers, LoadQuery query) throws SQLException {
        sql = tiers.sql();
        this.query = query;
        long since = query.sinceMillis() / 1000;
        long until = Math.max(since + 1, query.untilMillis() / 1000);
        tier = tiers.finestFrom(since);
        step = tier * Math.max(1, (until - since + (long) tier * MAX_STEPS - 1) / ((long) tier * MAX_STEPS));
        first = since / step * step;
        steps = (int) ((until - first + step - 1) / step);
    }

    LoadAnswer read() throws SQLException {
        Set<Integer> sampled = new HashSet<>(sql.query(
                "SELECT DISTINCT (at - ?2) / ?4 FROM seen WHERE " + inSpan() + " AND "
                        + isChosen(LoadQuery.Dimension.MEMBER),
                row -> row.getInt(1),
                parameters(LoadQuery.Dimension.MEMBER)));
        Map<Optional<String>, double[]> values = new HashMap<>();
        for (Cell cell : cells()) {
            values.computeIfAbsent(Optional.ofNullable(cell.name()), unused -> new double[steps])[cell.step()] +=
                    cell.mean();
        }
        return new LoadAnswer(
                1000 * step,
                LongStream.range(0, steps)
                        .mapToObj(i -> 1000 * (first + i * step))
                        .toList(),
                IntStream.range(0, steps).mapToObj(sampled::contains).toList(),
                values.entrySet().stream()
                        .sorted(Comparator.comparingDouble(each -> each.getKey().isEmpty()
                                ? 0
                                : -Arrays.stream(each.getValue()).sum()))
                        .map(each -> new LoadAnswer.Series(
                                each.getKey().orElse(null),
                                Arrays.stream(each.getValue()).boxed().toList()))
                        .toList(),
                cores());
    }

    /** Each member's time is divided by the time for which that member was sampled. */
    private List<Cell> cells() throws SQLException {
        String filters = Stream.of(LoadQuery.Dimension.values())
                .map(LoadReader::isChosen)
                .collect(joining(" AND "));
        return sql.query(
                """
                WITH chosen AS NOT MATERIALIZED (SELECT (at - ?2) / ?4 AS slot, member, %s AS name, millis
                    FROM load JOIN keys ON id = key WHERE %s AND %s),
                  listed AS (SELECT name FROM chosen GROUP BY name ORDER BY sum(millis) DESC LIMIT %s),
                  covered AS (SELECT (at - ?2) / ?4 AS slot, member, sum(millis) AS whole FROM seen WHERE %2$s
                    GROUP BY slot, member)
                SELECT slot, CASE WHEN name IN listed THEN name END AS shown, sum(1.0 * millis / whole)
                  FROM chosen JOIN covered USING (slot, member) WHERE whole > 0 GROUP BY slot, shown
                """.formatted(query.by().label(), inSpan(), filters, MAX_SERIES),
                row -> new Cell(row.getInt(1), row.getString(2), row.getDouble(3)),
                parameters(LoadQuery.Dimension.NAMESPACE));
    }

    private OptionalDouble cores() throws SQLException {
        return sql
                .query(
                        "SELECT CASE WHEN count(most) = count(*) THEN total(most) ELSE 0 END FROM (SELECT max(cores) AS"
                                + " most FROM seen WHERE " + inSpan() + " AND " + isChosen(LoadQuery.Dimension.MEMBER)
                                + " GROUP BY member)",
                        row -> row.getDouble(1),
                        parameters(LoadQuery.Dimension.MEMBER))
                .stream()
                .mapToDouble(Double::doubleValue)
                .filter(cores -> cores > 0)
                .findFirst();
    }

    private static String inSpan() {
        return "step = ?1 AND at >= ?2 AND at < ?3";
    }

    /** Each dimension is a column of the same name, and its filter follows the four parameters of the span. */
    private static String isChosen(LoadQuery.Dimension dimension) {
        int place = 5 + List.of(LoadQuery.Dimension.values()).indexOf(dimension);
        return "coalesce(%s = ?%s, TRUE)".formatted(dimension.label(), place);
    }

    /** SQLite takes no more values than the last parameter that a statement names. */
    private @Nullable Object[] parameters(LoadQuery.Dimension last) {
        List<@Nullable Object> values = new ArrayList<>(List.of(tier, first, first + steps * step, step));
        Stream.of(LoadQuery.Dimension.values())
                .filter(dimension -> dimension.compareTo(last) <= 0)
                .forEach(dimension -> values.add(query.filters().get(dimension)));
        return values.toArray();
    }
}
