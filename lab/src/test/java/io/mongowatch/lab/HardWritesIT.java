package io.mongowatch.lab;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.incident.UpkeepScenarios;
import io.mongowatch.lab.incident.Wave;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Interrupted and contended writes, where the logs are cut and the machine is busy. */
@Tag("long")
class HardWritesIT {
    @Test
    void everyInterruptedWriteIsReported() {
        assertThat(BothFeeds.play(Wave.INTERRUPTIONS))
                .filteredOn(finding -> finding.getString("kind").equals("fanout_interrupted"))
                .hasSize(7);
    }

    @Test
    void aContendedCounterIsFoundWhileEveryCoreIsBusy() {
        AtomicBoolean over = new AtomicBoolean();
        for (int i = 0; i < 2 * Runtime.getRuntime().availableProcessors(); i++) {
            new Thread(() -> {
                        while (!over.get()) {
                            Thread.onSpinWait();
                        }
                    })
                    .start();
        }
        try {
            Wave wave = new Wave(
                    "contention",
                    Layout.replicaSet(),
                    "",
                    40,
                    List.of(
                            new UpkeepScenarios.ThirtyTransactionsAtOnce(),
                            new UpkeepScenarios.CounterByPlainIncrements()));
            assertThat(BothFeeds.play(wave))
                    .filteredOn(finding -> finding.getString("kind").equals("hot_document"))
                    .hasSize(1);
        } finally {
            over.set(true);
        }
    }
}
