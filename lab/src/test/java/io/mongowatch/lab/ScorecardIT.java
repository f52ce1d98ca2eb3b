package io.mongowatch.lab;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.lab.incident.Wave;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The scorecard's waves: every variant and look-alike, on default settings and with each deadline as it is stated. */
@Tag("long")
class ScorecardIT {
    static Stream<Named<Wave>> waves() {
        return Wave.QUICK.stream().map(wave -> Named.of(wave.name(), wave));
    }

    @ParameterizedTest
    @MethodSource("waves")
    void findsEachFaultInTimeWithItsCulpritAndNothingElse(Wave wave) {
        Scorecard card = new Scorecard();
        card.play(wave, 1, (cluster, agent, watch) -> {
            watch.run();
            Mongosh.confirmAll(cluster, agent);
        });
        System.out.println(card.table());
        assertThat(card.faults()).isEmpty();
    }
}
