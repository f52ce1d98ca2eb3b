package io.mongowatch.engine.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Rig;
import io.mongowatch.finding.Verdict;
import io.mongowatch.ledger.Ledger;
import io.mongowatch.ledger.LedgerHost;
import io.mongowatch.ledger.LedgerSpec;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Coverage;
import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Subject;
import io.mongowatch.signal.SubjectMap;
import org.junit.jupiter.api.Test;

class LedgerRunnerTest {
    private static final LedgerSpec<Sweeps> SWEEPS = new LedgerSpec<>(Sweeps.class, Sweeps::new);

    private int kept;
    private final Rig rig = new Rig(Judge::new, probe -> null);

    /** Each entry takes over half of the detectors' memory. */
    private static final class Sweeps implements Ledger {
        private final SubjectMap<Namespace, Long> shares;

        Sweeps(LedgerHost host) {
            long poolBytes = host.inventory().memory().bytes(MemoryBudget.Share.DETECTORS);
            shares = host.memory().map(share -> (int) (0.6 * poolBytes));
        }

        @Override
        public void observe(Observation observation) {
            if (observation instanceof Coverage coverage) {
                shares.put(new Namespace("d", "c" + coverage.done()), 100L / coverage.total());
            }
        }
    }

    private final class Judge extends Detector {
        Judge() {
            super(DetectorSpec.of("k", "K", DetectorSpec.Scope.CLUSTER)
                    .judges(SWEEPS)
                    .build());
        }

        @Override
        public void assess(Assessment assessment) {
            kept = assessment.ledger(SWEEPS).shares.keys().size();
            assessment.judge(Subject.CLUSTER, Verdict.CLEAR);
        }
    }

    @Test
    void whatALedgerForgetsIsUnknownToItsDetector() {
        rig.run(1, () -> rig.emit(new Coverage("sweep", 1, 2)));
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
        rig.run(1, () -> rig.emit(new Coverage("sweep", 2, 2)));
        assertThat(rig.status().reason()).isEqualTo("d.c1: partly forgotten, to stay within the memory limit");
    }

    @Test
    void aLedgerThatThrowsStartsAgainAndBlindsItsDetector() {
        rig.run(1, () -> rig.emit(new Coverage("sweep", 1, 2)));
        assertThat(kept).isOne();
        assertThatThrownBy(() -> rig.run(1, () -> rig.emit(new Coverage("sweep", 1, 0))))
                .hasMessageContaining("the detector threw");
        assertThat(kept).isZero();
        assertThat(rig.status().reason()).isEqualTo("the detector failed; see the log");
    }
}
