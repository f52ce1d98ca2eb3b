package io.mongowatch.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.Allowance;
import io.mongowatch.model.Measurements;
import io.mongowatch.source.FakeTime;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ReadCostsTest {
    @Test
    void aReadersNameFollowsItsWorkThroughTheBudgetsQueueAndThroughTimers() {
        FakeTime time = new FakeTime();
        Scheduler scheduler = new Scheduler(time, time, () -> new Allowance(5, 1, 1));
        ReadCosts costs = scheduler.costs();
        Runnable query = () -> scheduler.queries().acquire(Priority.ROUTINE).onSuccess(turn -> costs.charge(0, 0));

        costs.run("eager", () -> IntStream.range(0, 20).forEach(i -> query.run()));
        costs.run("late", () -> scheduler.after(100, query));
        time.advance(Duration.ofSeconds(10));

        Measurements metrics = new Measurements();
        costs.export(metrics);
        assertThat(metrics.capped().get(ReadCosts.METRICS.get(0)))
                .isEqualTo(Map.of(List.of("eager"), 20.0, List.of("late"), 1.0));
    }
}
