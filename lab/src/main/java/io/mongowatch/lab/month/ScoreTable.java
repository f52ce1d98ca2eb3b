package io.mongowatch.lab.month;

import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.MIB;
import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The rows that the command prints, in Markdown. */
public final class ScoreTable {
    public static final String HEADER = """
            | Seed | False pages | Needless tickets | Tickets while learning | Alerts on effects | Faults | In one \
            episode | Alerted \
            | Forecast error, median / worst | Detector errors | Heap by week, MiB | Store | Steps | Seconds |
            |---|---|---|---|---|---|---|---|---|---|---|---|---|---|""";

    private ScoreTable() {}

    /** One row for any number of months: sums of the counts, and the greatest of each cost. */
    public static String row(String name, List<Score> scores) {
        List<Double> errors = scores.stream()
                .flatMap(score -> score.forecastErrors().stream())
                .sorted()
                .toList();
        String heap = IntStream.range(0, Month.WEEKS)
                .mapToObj(week -> String.valueOf(Math.round(
                        most(scores, cost -> (double) cost.heapBytes().get(week)) / MIB)))
                .collect(joining(" "));
        return Stream.of(
                        name,
                        sum(scores, score -> score.alerts().falsePages()),
                        sum(scores, score -> score.alerts().needlessTickets()),
                        sum(scores, score -> score.alerts().learning()),
                        sum(scores, score -> score.alerts().effects()),
                        sum(scores, score -> score.detections().planted()),
                        sum(scores, score -> score.detections().once()),
                        sum(scores, score -> score.detections().alerted()),
                        errors.isEmpty()
                                ? "none due"
                                : percent(errors.get(errors.size() / 2)) + " / "
                                        + percent(errors.get(errors.size() - 1)),
                        sum(scores, Score::detectorErrors),
                        heap,
                        BYTES.format(most(scores, cost -> (double) cost.storeBytes())),
                        COUNT.format(most(scores, Score.Cost::steps)),
                        COUNT.format(most(scores, Score.Cost::seconds)))
                .collect(joining(" | ", "| ", " |"));
    }

    private static String percent(double error) {
        return Double.isFinite(error) ? Math.round(100 * error) + "%" : "no forecast";
    }

    private static String sum(List<Score> scores, ToIntFunction<Score> count) {
        return String.valueOf(scores.stream().mapToInt(count).sum());
    }

    private static double most(List<Score> scores, ToDoubleFunction<Score.Cost> measure) {
        return scores.stream().map(Score::cost).mapToDouble(measure).max().orElse(0);
    }
}
