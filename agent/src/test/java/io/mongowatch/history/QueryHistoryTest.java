package io.mongowatch.history;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.Facts;
import io.mongowatch.model.Unit;
import io.mongowatch.model.operation.Cost;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.QueryChange;
import io.mongowatch.model.operation.QueryWork;
import io.mongowatch.model.operation.Runs;
import io.mongowatch.model.operation.Shape;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class QueryHistoryTest {
    private static final long START = 1_800_000_000_000L;
    private static final long HOUR = 3_600_000;

    @TempDir
    Path directory;

    private static QueryWork.Row row(String text, double catches, double runSeconds) {
        Shape shape = new Shape(Facts.ORDERS, Shape.Verb.FIND, text, List.of(), List.of(), List.of(), true, List.of());
        return new QueryWork.Row(
                shape,
                Plan.COLLECTION_SCAN,
                "api",
                new Cost(new Cost.Sampled(catches, catches, catches * runSeconds / 2, 0), Runs.NONE, Runs.NONE),
                true,
                "");
    }

    private static void add(QueryHistory history, long atMillis, List<QueryWork.Row> rows) {
        history.observe(new QueryWork(atMillis, 5, rows, 0), 0);
        history.save(atMillis);
    }

    private static QueryAnswer read(QueryHistory history, long sinceMillis, long now, OptionalLong against) {
        return history.read(new QuerySearch(sinceMillis, now, against, "", "", "", 100), now);
    }

    @Test
    void shapesAreRankedAndComparedWithAnEarlierSpan() {
        try (QueryHistory history = new QueryHistory(null, false)) {
            for (int i = 1; i <= 24; i++) {
                add(
                        history,
                        START + 5000L * i,
                        i <= 12
                                ? List.of(
                                        row("gone", 1, 0.1),
                                        row("costlier", 1, 0.01),
                                        row("oftener", 1, 0.01),
                                        row("same", 3, 0.1))
                                : List.of(
                                        row("new", 2, 0.1),
                                        row("costlier", 9, 0.09),
                                        row("oftener", 8, 0.01),
                                        row("same", 3, 0.1)));
            }
            QueryAnswer answer = read(history, START + 60_000, START + 120_000, OptionalLong.of(START + 60_000));
            assertThat(answer.queries())
                    .extracting(query ->
                            query.shape() + " " + Math.round(query.cost().seconds()) + " "
                                    + QueryChange.between(
                                            query.earlier(),
                                            answer.earlierWatchedSeconds(),
                                            query.cost(),
                                            answer.watchedSeconds()))
                    .containsExactly(
                            "costlier 108 COSTLIER",
                            "oftener 96 MORE_OFTEN",
                            "same 36 SAME",
                            "new 24 NEW",
                            "gone 0 GONE");
        }
    }

    @Test
    void oneCatchIsNoChange() {
        assertThat(QueryChange.between(Cost.NONE, 60, row("rare", 1, 0.001).cost(), 60))
                .isEqualTo(QueryChange.SAME);
    }

    @Test
    void aMonthOutlastsARestartAndIsRedactedOnRequest() throws Exception {
        try (QueryHistory history = new QueryHistory(directory, false)) {
            for (int day = 0; day < 34; day++) {
                add(history, START + 24 * HOUR * day + 5000, List.of(row("find {\"likes.alice\": ?}", 2, 0.1)));
            }
        }
        try (QueryHistory history = new QueryHistory(directory, true)) {
            assertThat(read(history, START, START + 34 * 24 * HOUR, OptionalLong.empty())
                            .queries())
                    .extracting(query -> query.shape() + " " + query.cost().seconds())
                    .containsExactly("find {\"likes.*\": ?} 68.0");
        }
        assertThat(Files.readString(directory.resolve("queries.db"), StandardCharsets.ISO_8859_1))
                .doesNotContain("alice");
    }

    @ParameterizedTest
    @ValueSource(ints = {4, 60})
    void aFloodOfShapesStaysInItsRoomAndSparesTheCostlyOne(int mebibytes) {
        try (QueryHistory history = new QueryHistory(null, false, mebibytes * Unit.MIB)) {
            for (int turn = 0; turn < 250; turn++) {
                int first = 400 * turn;
                Stream<QueryWork.Row> flood =
                        IntStream.range(first, first + 400).mapToObj(i -> row("find " + i, 0.25, 0.001));
                add(
                        history,
                        START + 5000L * (turn + 1),
                        Stream.concat(Stream.of(row("costly", 2, 0.1)), flood).toList());
            }
            QueryAnswer answer = read(history, START, START + HOUR, OptionalLong.empty());
            assertThat(history.notes()).isEmpty();
            assertThat(answer.total()).isLessThan(4500);
            assertThat(answer.queries().get(0).cost().seconds()).isEqualTo(500);
            assertThat(answer.allSeconds()).isEqualTo(500 + 100_000 * 0.25);
        }
    }

    @Test
    void aFileOfVersionOneOpensWhole() throws Exception {
        Files.copy(Path.of("src/test/resources/queries-v1.db"), directory.resolve("queries.db"));
        try (QueryHistory history = new QueryHistory(directory, false)) {
            QueryAnswer.Query query = read(history, START, START + HOUR, OptionalLong.empty())
                    .queries()
                    .get(0);
            assertThat(query.shapeId())
                    .isEqualTo(row("find {status: ?}", 1, 1).shape().id());
            assertThat(query.cost())
                    .isEqualTo(
                            new Cost(new Cost.Sampled(240, 240, 60, 0), new Runs(480, 240, 48_000, 0, 480), Runs.NONE));
            assertThat(List.of(query.apps().keySet(), query.plans().keySet()))
                    .containsExactly(Set.of("api"), Set.of("COLLSCAN"));
        }
    }
}
