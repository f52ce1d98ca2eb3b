package io.mongowatch.app;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Severity;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CheckExitTest {
    @ParameterizedTest
    @CsvSource({
        ", FINE, FINE, 0",
        ", WARMING, WARMING, 0",
        ", FINE, PARTIAL, 0",
        "INFO, FINE, FIRING, 0",
        ", BLIND, OFF, 0",
        ", BLIND, BLIND, 3",
        ", BLIND, FINE, 3",
        ", FINE, BLIND, 3",
        "WARNING, FINE, BLIND, 1",
        "WARNING, BLIND, BLIND, 3",
        "CRITICAL, BLIND, BLIND, 2"
    })
    void blindnessFailsACheckAndWarmingUpDoesNot(
            Severity found, CheckStatus.State source, CheckStatus.State detector, int code) {
        CheckExit exit = CheckExit.of(
                found == null ? Set.of() : Set.of(found),
                List.of(new CheckStatus("replication", source, "missing grant")),
                List.of(new CheckStatus("replication_lag", detector, "no recent answer")),
                false,
                false);

        assertThat(exit.code()).isEqualTo(code);
        assertThat(exit.unseen().isEmpty()).isEqualTo(code == 0);
    }
}
