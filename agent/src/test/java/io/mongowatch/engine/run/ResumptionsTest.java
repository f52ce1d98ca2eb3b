package io.mongowatch.engine.run;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Facts;
import io.mongowatch.engine.ScriptedEngine;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Severity;
import org.junit.jupiter.api.Test;

class ResumptionsTest {
    private static DetectorSpec.Builder spec() {
        return ScriptedEngine.spec("k", DetectorSpec.Scope.COLLECTION);
    }

    /** An agent with a finding ten seconds old, whose detector now calls the collection clear. */
    private static ScriptedEngine afterAFault(DetectorSpec.Builder spec, int secondsBefore) {
        ScriptedEngine agent = new ScriptedEngine(spec.build());
        agent.after(secondsBefore);
        agent.fires("k", Facts.ORDERS, Severity.WARNING);
        agent.after(10);
        agent.says("k", Facts.ORDERS, Verdict.CLEAR);
        return agent;
    }

    @Test
    void afterARestartAFindingIsUnknownForAWholeWindow() {
        ScriptedEngine agent = afterAFault(spec().window(ofSeconds(60), "too soon"), 100);
        agent.restart();
        assertThat(agent.statusAfter(59).unjudged().toString()).contains("too soon");
        assertThat(agent.after(14).findings()).hasSize(1);
        assertThat(agent.after(3).findings()).isEmpty();
    }

    @Test
    void aWindowThatHasBeenWatchedHoldsNothingOpen() {
        assertThat(afterAFault(spec().window(ofSeconds(60), "too soon"), 100)
                        .after(17)
                        .findings())
                .isEmpty();
    }

    @Test
    void afterARestartAnEventIsListedForTheRestOfItsTime() {
        ScriptedEngine agent =
                afterAFault(spec().relists((finding, assessment) -> 100, said -> said.withRemedy("as saved")), 0);
        agent.restart();
        assertThat(agent.after(85).findings())
                .singleElement()
                .satisfies(finding -> assertThat(finding.diagnosis().remedy()).isEqualTo("as saved"));
        assertThat(agent.after(25).findings()).isEmpty();
    }

    @Test
    void anEventThatTheDetectorFiredItselfEndsWhenItSaysSo() {
        assertThat(afterAFault(spec().relists((finding, assessment) -> 100, said -> said), 0)
                        .after(17)
                        .findings())
                .isEmpty();
    }
}
