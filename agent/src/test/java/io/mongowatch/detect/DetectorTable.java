package io.mongowatch.detect;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Fact;
import io.mongowatch.model.Input;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Topology;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/**
 * The rows that every detector must pass. A detector's test says what the sources see with and without its fault, and
 * how long the rule takes; it then adds the rows that are particular to that rule.
 */
public abstract class DetectorTable {
    protected final Rig rig;

    private final Timing timing;

    /**
     * A rule's times, in seconds.
     *
     * @param settles how long a healthy cluster takes to be called fine
     * @param ignores a fault this short opens no finding; zero for a rule that fires at once
     * @param fires a fault is found within this time
     * @param bridges a pause this long does not end a finding
     * @param clears a finding resolves within this time of its fault's end
     */
    public record Timing(int settles, int ignores, int fires, int bridges, int clears) {}

    protected DetectorTable(Supplier<Detector> detector, Timing timing) {
        this.timing = timing;
        rig = new Rig(detector, this::answer);
    }

    /**
     * Emits what the sources see in one second. Without the fault, the cluster is just on the healthy side of the value
     * at which the rule clears.
     */
    protected abstract void play(boolean faulty);

    /** What a probe finds in the cluster as it was last played. */
    protected Observation answer(Probe probe) {
        throw new AssertionError("no answer is scripted for " + probe);
    }

    final Timing timing() {
        return timing;
    }

    protected final void healthy(int seconds) {
        rig.run(seconds, () -> play(false));
    }

    protected final void faulty(int seconds) {
        rig.run(seconds, () -> play(true));
    }

    /** Runs the cluster healthy until it is fine, and then faulty until the fault is found. */
    protected final Diagnosis fire() {
        healthy(timing.settles());
        faulty(timing.fires());
        return rig.finding();
    }

    private void assertNeverFound(int seconds, boolean faulty) {
        for (int i = 0; i < seconds; i++) {
            rig.run(1, () -> play(faulty));
            assertThat(rig.findings()).as("after %d s", i + 1).isEmpty();
        }
    }

    private void assertStaysOpen(Diagnosis finding, int seconds, boolean faulty) {
        for (int i = 0; i < seconds; i++) {
            rig.run(1, () -> play(faulty));
            assertThat(rig.findings())
                    .as("after %d s", i + 1)
                    .extracting(Diagnosis::id)
                    .contains(finding.id());
        }
    }

    @Test
    void belowItsThresholdItIsFine() {
        assertNeverFound(timing.settles(), false);
        assertThat(rig.state()).as("%s", rig.status()).isEqualTo(CheckStatus.State.FINE);
        assertNeverFound(timing.fires() + 60, false);
    }

    @Test
    void aboveItsThresholdItFires() {
        Diagnosis finding = fire();
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FIRING);
        assertThat(List.of(
                        finding.summary(), finding.remedy(), finding.confirm().text()))
                .noneMatch(String::isEmpty);
    }

    @Test
    void aFaultMustBeHeld() {
        healthy(timing.settles());
        assertNeverFound(timing.ignores(), true);
        assertNeverFound(timing.fires(), false);
    }

    @Test
    void aPauseIsNotACure() {
        Diagnosis finding = fire();
        assertStaysOpen(finding, timing.bridges(), false);
        assertStaysOpen(finding, timing.fires() + 30, true);
    }

    @Test
    void itClearsAfterTheFaultEnds() {
        Diagnosis finding = fire();
        healthy(timing.clears());
        assertThat(rig.snapshot().resolved()).extracting(Finding::id).contains(finding.id());
        assertThat(rig.state()).as("%s", rig.status()).isEqualTo(CheckStatus.State.FINE);
    }

    @Test
    void withoutASourceThatItNeedsItIsBlind() {
        healthy(timing.settles());
        for (Class<? extends Input> input : rig.spec().needs()) {
            rig.lose(input, Rig.Loss.BLIND);
            healthy(2);
            assertThat(rig.state()).as("without %s", input.getSimpleName()).isEqualTo(CheckStatus.State.BLIND);
            rig.regain(input);
        }
    }

    @Test
    void aFindingOutlastsFailedReadsAndProbes() {
        Diagnosis finding = fire();
        rig.inputs().stream()
                .filter(input -> Probe.class.isAssignableFrom(input)
                        || (Fact.class.isAssignableFrom(input) && input != Topology.class))
                .forEach(input -> rig.lose(input, Rig.Loss.FAILING));
        assertStaysOpen(finding, timing.clears() + 60, true);
    }

    @Test
    void aFindingOutlastsARestartAndThenClears() {
        Diagnosis finding = fire();
        rig.restart();
        assertStaysOpen(finding, timing.settles() + timing.fires() + 30, true);
        healthy(timing.clears());
        assertThat(rig.snapshot().resolved()).extracting(Finding::id).contains(finding.id());
    }
}
