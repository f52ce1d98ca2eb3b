package io.mongowatch.lab;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.lab.cluster.ChildProcess;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** One simulated month, which needs no server. {@code scripts/lab month --seeds 1-20} plays more. */
@Tag("long")
class MonthIT {
    /**
     * It has a process of its own, since it takes twice as long without the optimising compiler, which the tests do
     * without.
     */
    @Test
    void aMonthMeetsEveryTarget() {
        ChildProcess month = new ChildProcess(
                List.of(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx1g",
                        "-XX:+UseSerialGC",
                        "-jar",
                        "lab/target/mongowatch-lab.jar",
                        "month"),
                Map.of());
        assertThat(month.exitCode()).as(month.output()).isZero();
        Map<String, String> result = new HashMap<>();
        List<String> names = cells(month, "| Seed |");
        IntStream.range(0, names.size())
                .forEach(i -> result.put(names.get(i), cells(month, "| All |").get(i)));
        assertThat(Integer.parseInt(result.get("Faults"))).isGreaterThan(3);
        assertThat(result.get("Forecast error, median / worst")).endsWith("%");
    }

    private static List<String> cells(ChildProcess month, String start) {
        return List.of(month.output()
                .lines()
                .filter(line -> line.startsWith(start))
                .findFirst()
                .orElseThrow()
                .split(" *\\| *"));
    }
}
