package io.mongowatch.lookback;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.Facts;
import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.source.FakeCluster;
import io.mongowatch.source.write.StreamScope;
import java.util.List;
import org.junit.jupiter.api.Test;

class PastWritesTest {
    private final FakeCluster cluster = new FakeCluster().replicaSet("rs", "p:1");
    private final StreamScope scope = new StreamScope("", "rs", false);

    @Test
    void onABudgetAChangeStreamAsksForAboutTwoMegabytesOfOplogAtATime() {
        PastStream past = open(true);
        assertThat(past.maxWrites()).hasValue(32);
        Write insert = new Write(1, Facts.ORDERS, Write.Op.INSERT, Facts.key("{_id: 1}"), 1, 4000, List.of(), "", 0);
        past.take(new WriteBatch(scope.name(), "rs", List.of(insert, insert), 1, 0, 1));
        assertThat(past.maxWrites().orElseThrow()).isBetween(450, 525);
    }

    @Test
    void withoutOneItHasNoLimit() {
        assertThat(open(false).maxWrites()).isEmpty();
    }

    private PastStream open(boolean budgeted) {
        MemoryBudget memory = cluster.engine.inventory().memory().forLookBack();
        return new PastWrites(cluster.sources.feeds(), memory, 0, cluster.engine.now(), budgeted, () -> {}).open(scope);
    }
}
