package io.mongowatch.schedule;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.source.FakeCluster;
import java.util.EnumMap;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class QueryBudgetTest {
    private final FakeCluster cluster = new FakeCluster();
    private final Map<Priority, Integer> sent = new EnumMap<>(Priority.class);

    private void keepAsking(Priority priority, long queryMillis) {
        cluster.scheduler.queries().acquire(priority).onSuccess(turn -> {
            sent.merge(priority, 1, Integer::sum);
            cluster.scheduler.queries().charge(queryMillis);
            cluster.time.after(1, () -> keepAsking(priority, queryMillis));
        });
    }

    private void measureTenSeconds() {
        cluster.time.advance(ofSeconds(10));
        sent.clear();
        cluster.time.advance(ofSeconds(10));
    }

    @Test
    void aHigherPriorityGetsMoreTurnsAndStarvesNoOther() {
        Stream.of(Priority.URGENT, Priority.ROUTINE, Priority.BULK).forEach(priority -> keepAsking(priority, 0));
        measureTenSeconds();
        assertThat(sent.get(Priority.URGENT)).isGreaterThan(sent.get(Priority.ROUTINE));
        assertThat(sent.get(Priority.ROUTINE)).isGreaterThan(sent.get(Priority.BULK));
        assertThat(sent.get(Priority.BULK)).isPositive();
        assertThat(sent.values().stream().mapToInt(count -> count).sum()).isBetween(490, 510);
    }

    @Test
    void slowQueriesCostMore() {
        keepAsking(Priority.URGENT, 1900);
        measureTenSeconds();
        assertThat(sent.get(Priority.URGENT)).isBetween(20, 30);
    }
}
