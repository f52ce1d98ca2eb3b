package io.mongowatch.detect.load;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.load.Activity;
import io.mongowatch.model.load.Timing;
import io.mongowatch.model.load.Vital;
import io.mongowatch.model.operation.IdleCursors;
import io.mongowatch.model.operation.Plan;
import java.util.List;
import org.junit.jupiter.api.Test;

class CursorLeakTest extends DetectorTable {
    private static final Activity QUERY = SimulatedMember.find("items", "rank", "catalogue");

    private final SimulatedMember primary = new SimulatedMember(rig, SimulatedMember.PRIMARY);
    private final SimulatedMember secondary = new SimulatedMember(rig, SimulatedMember.SECONDARY);
    private double leaked;

    CursorLeakTest() {
        super(CursorLeak::new, new Timing(95, 20, 75, 10, 120));
    }

    private void idle(double cursors) {
        primary.runs(QUERY, Plan.COLLECTION_SCAN, 10, 2)
                .has(Vital.IDLE_CURSORS, cursors)
                .emit();
        secondary.has(Vital.IDLE_CURSORS, 0).emit();
    }

    @Override
    protected void play(boolean faulty) {
        leaked = faulty ? leaked + 10 : Math.max(0, leaked - 30);
        idle(50 + leaked);
    }

    @Override
    protected Observation answer(Probe probe) {
        return new IdleCursors(
                SimulatedMember.PRIMARY,
                List.of(new IdleCursors.Group(QUERY.namespace(), QUERY.shape(), false, "", leaked)));
    }

    @Test
    void itNamesTheQueryAndTheOnlyApplicationThatRunsIt() {
        fire();
        assertThat(rig.evidence())
                .containsEntry("app_name", "catalogue")
                .containsEntry("query_shape", "find {rank: ?}")
                .containsEntry("cursors_before", "50");
    }

    @Test
    void aLargeSteadyNumberAndOneStepUpAreNoLeak() {
        rig.run(200, () -> idle(5000));
        rig.run(200, () -> idle(9000));
        assertThat(rig.findings()).isEmpty();
        assertThat(rig.ended()).isEmpty();
    }

    @Test
    void aLeakThatTheServersTimeoutsHoldLevelGoesOn() {
        fire();
        rig.run(1200, () -> {
            primary.has(Vital.CURSORS_TIMED_OUT, 10);
            idle(50 + leaked);
        });
        assertThat(rig.finding().course().paused()).isFalse();
        rig.run(800, () -> idle(50 + leaked));
        assertThat(rig.findings()).isEmpty();
    }
}
