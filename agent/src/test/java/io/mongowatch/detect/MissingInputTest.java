package io.mongowatch.detect;

import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Input;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** For every detector: take away any input while its fault goes on, and it never says fine and never resolves. */
class MissingInputTest {

    /** A silent source is given this long to report. */
    private static final int NOTICED_SECONDS = 17;

    /** A detector without a table test fails here. */
    private static DetectorTable tableOf(Detector detector) throws ReflectiveOperationException {
        var constructor = Class.forName(detector.getClass().getName() + "Test")
                .asSubclass(DetectorTable.class)
                .getDeclaredConstructor();
        constructor.setAccessible(true);
        return constructor.newInstance();
    }

    private record Case(DetectorTable table, Class<? extends Input> input, Rig.Loss loss) {}

    @TestFactory
    Stream<DynamicTest> noLossOfAnInputLooksLikeHealth() {
        return Detectors.ALL.stream()
                .map(Supplier::get)
                .map(detector -> DynamicTest.dynamicTest(detector.spec().kind(), () -> {
                    List<Case> cases = new ArrayList<>();
                    for (Class<? extends Input> input : tableOf(detector).rig.inputs()) {
                        for (Rig.Loss loss : Rig.Loss.values()) {
                            cases.add(new Case(tableOf(detector), input, loss));
                        }
                    }
                    // Each case has its own engine and clock.
                    cases.parallelStream().forEach(each -> check(each.table(), each.input(), each.loss()));
                }));
    }

    /**
     * The input goes at any time from the fault's onset to well after it is found, and the agent may restart meanwhile.
     */
    private static void check(DetectorTable table, Class<? extends Input> input, Rig.Loss loss) {
        Random random = new Random((input.getName() + loss).hashCode());
        Rig rig = table.rig;
        DetectorTable.Timing timing = table.timing();
        int lostAt = random.nextInt(2 * timing.fires() + 1);
        int end = lostAt + timing.fires() + Math.min(300, timing.clears()) + 60;
        int restartAt = random.nextBoolean() ? random.nextInt(end) : -1;
        table.healthy(timing.settles());
        boolean opened = false;
        for (int second = 0; second < end; second++) {
            if (second == lostAt) {
                rig.lose(input, loss);
            }
            if (second == restartAt) {
                rig.restart();
            }
            table.faulty(1);
            boolean found = !rig.findings().isEmpty();
            boolean due = second >= Math.max(lostAt + NOTICED_SECONDS, Math.max(0, restartAt) + timing.fires());
            if ((opened && !found) || (due && rig.state() == CheckStatus.State.FINE)) {
                throw new AssertionError("%s at %d s, with %s %s from %d s and a restart at %d s: %s"
                        .formatted(
                                opened ? "Resolved" : "Fine",
                                second,
                                input.getSimpleName(),
                                loss,
                                lostAt,
                                restartAt,
                                rig.status()));
            }
            opened |= found;
        }
    }
}
