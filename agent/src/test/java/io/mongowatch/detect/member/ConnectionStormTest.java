package io.mongowatch.detect.member;

import static io.mongowatch.detect.member.Replies.PRIMARY;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.detect.Facts;
import io.mongowatch.model.Answer;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Severity;
import io.mongowatch.model.member.Connections;
import java.util.Map;
import java.util.OptionalDouble;
import org.junit.jupiter.api.Test;

class ConnectionStormTest extends DetectorTable {
    private double refused;

    ConnectionStormTest() {
        super(ConnectionStorm::new, new Timing(15, 5, 20, 10, 40));
    }

    @Override
    protected void play(boolean faulty) {
        member(faulty ? 190 : 150);
    }

    private Connections counts(String host, double used) {
        return new Connections(rig.millis(), host, used, 200, OptionalDouble.of(refused));
    }

    private void member(double used) {
        if (rig.every(5)) {
            rig.emit(
                    Facts.replicaSet("a"),
                    Facts.roster(PRIMARY),
                    new Connections.OfMember(PRIMARY, counts("a:1", used)));
        }
    }

    @Override
    protected Observation answer(Probe probe) {
        return new Answer.ConnectionOwners(probe.subject(), Map.of("checkout", 140.0, "", 20.0));
    }

    @Test
    void itNamesTheApplicationAndIsCriticalOnceConnectionsAreRefused() {
        assertThat(fire().severity()).isEqualTo(Severity.WARNING);
        refused = 12;
        faulty(5);
        assertThat(rig.finding().severity()).isEqualTo(Severity.CRITICAL);
        assertThat(rig.finding().summary())
                .isEqualTo("a:1 uses 190 of its 200 connections, and has refused 12 in the last minute; 140 come "
                        + "from checkout.");
        assertThat(rig.evidence()).containsEntry("app_name", "checkout").containsEntry("limit", "200");
        assertThat(rig.metric("connections_used_ratio", "a", "a:1")).hasValue(0.95);
    }

    @Test
    void aFullServerIsCriticalAtOnceWithoutACountOfRefusals() {
        rig.run(1, () -> member(200));
        assertThat(rig.finding().severity()).isEqualTo(Severity.CRITICAL);
    }

    @Test
    void aSteadyLargePoolIsFineWhateverWasRefusedBefore() {
        refused = 5000;
        rig.run(600, () -> member(180));
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
        assertThat(rig.ended()).isEmpty();
    }

    @Test
    void aPoolThatGrowsAndSettlesIsListedAndNeverAlerts() {
        rig.run(60, () -> member(40));
        rig.run(20, () -> member(170));
        assertThat(rig.findings()).hasSize(1);
        rig.run(400, () -> member(170));
        assertThat(rig.ended())
                .singleElement()
                .satisfies(ended -> assertThat(ended.alerting().firstAt()).isNull());
    }

    @Test
    void refusalsFarBelowTheLimitAreNoStorm() {
        rig.run(60, () -> {
            refused++;
            member(20);
        });
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
    }

    @Test
    void aRoutersFindingOutlastsARestartInWhichTheRouterIsSilent() {
        rig.run(5, () -> rig.emit(Facts.sharded("a"), new Connections.OfRouter(counts("mongos:1", 200))));
        assertThat(rig.evidence()).containsEntry("router", "mongos:1").doesNotContainKey("member");
        rig.restart();
        rig.run(60, () -> rig.emit(Facts.sharded("a")));
        assertThat(rig.findings()).hasSize(1);
    }

    @Test
    void oneRefusalAtHalfOfTheLimitIsNoPage() {
        rig.run(60, () -> member(100));
        refused++;
        rig.run(20, () -> member(100));
        assertThat(rig.finding().severity()).isEqualTo(Severity.WARNING);
    }
}
