package io.mongowatch.detect.member;

import static io.mongowatch.model.Unit.GIB;
import static io.mongowatch.model.Unit.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.detect.Facts;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Severity;
import io.mongowatch.model.member.HostLimits;
import io.mongowatch.model.member.MemberStatus;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MemoryPressureTest extends DetectorTable {
    private static final MemberId PRIMARY = new MemberId("a", "a:1");
    private static final MemberId SECONDARY = new MemberId("a", "a:2");
    private static final OptionalDouble NONE = OptionalDouble.empty();

    private OptionalDouble limit = OptionalDouble.of(100.0 * GIB);
    private double usedWhenHealthy = 81;
    private double usedWhenFaulty = 85;
    private double connections = 10;
    private boolean frozen;

    MemoryPressureTest() {
        super(MemoryPressure::new, new Timing(20, 10, 16, 10, 22));
    }

    @Override
    protected void play(boolean faulty) {
        if (rig.every(5)) {
            rig.emit(
                    Facts.replicaSet("a"),
                    Facts.roster(PRIMARY, SECONDARY),
                    new HostLimits(PRIMARY, limit, NONE),
                    status(PRIMARY, 50));
            if (!frozen) {
                rig.emit(
                        new HostLimits(SECONDARY, limit, NONE),
                        status(SECONDARY, faulty ? usedWhenFaulty : usedWhenHealthy));
            }
        }
    }

    private MemberStatus status(MemberId member, double residentGib) {
        return new MemberStatus(
                rig.millis(),
                member,
                member.equals(PRIMARY),
                new MemberStatus.Load(NONE, NONE, NONE),
                NONE,
                Optional.empty(),
                new MemberStatus.Memory(
                        OptionalDouble.of(residentGib * GIB),
                        OptionalDouble.of(45.0 * GIB),
                        OptionalDouble.of(MIB),
                        OptionalDouble.of(connections)),
                new MemberStatus.Files(NONE, OptionalDouble.of(100), NONE, NONE));
    }

    @ParameterizedTest
    @CsvSource({
        "85, 10, WARNING, unattributed",
        "95, 10, CRITICAL, unattributed",
        "85, 32768, WARNING, connections",
        "85, 32000, WARNING, unattributed"
    })
    void itNamesAConsumerOnlyIfThatExplainsAFifthOfTheRest(
            double used, double open, Severity severity, String culprit) {
        usedWhenFaulty = used;
        connections = open;
        Diagnosis finding = fire();
        assertThat(List.of(finding.severity(), finding.culprit())).containsExactly(severity, culprit);
        assertThat(rig.evidence()).containsEntry("member", "a:2").containsEntry("limit_bytes", "100 GiB");
        assertThat(rig.metric("member_memory_ratio", "a", "a:2")).hasValue(used / 100);
    }

    @Test
    void itStaysJustUnderTheThreshold() {
        usedWhenHealthy = 83;
        fire();
        healthy(120);
        assertThat(rig.finding().summary())
                .isEqualTo("a:2 uses 83% of its 100 GiB memory limit, with 38 GiB outside the cache.");
    }

    @Test
    void aFrozenMemberKeepsItsFindingAndIsNamed() {
        fire();
        frozen = true;
        healthy(600);
        assertThat(rig.findings()).hasSize(1);
        assertThat(rig.status().unjudged().subjects())
                .containsExactly(new CheckStatus.Unjudged.Entry("a:2", CheckStatus.State.BLIND, "no recent answer"));
    }

    @Test
    void withoutALimitItIsBlindUntilOneIsStated() {
        limit = NONE;
        faulty(60);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.BLIND);
        rig.set("limit", 100.0 * GIB);
        faulty(16);
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FIRING);
    }
}
