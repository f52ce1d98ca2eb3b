package io.mongowatch.lab;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.lab.incident.Wave;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The waves that take minutes: faults as they come in the field, and chores. */
@Tag("long")
class FieldWavesIT {
    static Stream<Named<Wave>> waves() {
        return Wave.SLOW.stream().map(wave -> Named.of(wave.name(), wave));
    }

    @ParameterizedTest
    @MethodSource("waves")
    void namesEachFaultAndAlertsOnNoChore(Wave wave) {
        Scorecard card = new Scorecard();
        card.play(wave, 1, (cluster, agent, watch) -> {
            watch.run();
            Mongosh.confirmAll(cluster, agent);
            assertThat(agent.process().status("VmHWM")).as("peak resident KiB").isLessThan(200 * 1024);
        });
        System.out.println(card.table());
        assertThat(card.faults()).isEmpty();
    }
}
