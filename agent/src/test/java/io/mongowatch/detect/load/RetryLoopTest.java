package io.mongowatch.detect.load;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.collection.Collation;
import io.mongowatch.model.collection.Index;
import io.mongowatch.model.collection.IndexUse;
import io.mongowatch.model.load.Activity;
import io.mongowatch.model.load.Timing;
import io.mongowatch.model.load.Vital;
import io.mongowatch.model.operation.Plan;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class RetryLoopTest extends DetectorTable {
    private static final Activity RETRY = SimulatedMember.write(Activity.Kind.INSERT, "receipts", "importer");

    private final SimulatedMember primary = new SimulatedMember(rig, SimulatedMember.PRIMARY);
    private final SimulatedMember secondary = new SimulatedMember(rig, SimulatedMember.SECONDARY);

    RetryLoopTest() {
        super(RetryLoop::new, new Timing(35, 9, 35, 15, 35));
    }

    private void inserts(double tried, double refused) {
        primary.runs(RETRY, Plan.UNKNOWN, tried, 0.5)
                .has(Vital.INSERTS_TRIED, tried)
                .has(Vital.DOCUMENTS_INSERTED, tried - refused)
                .has(Vital.ERRORS, refused)
                .emit();
        secondary.emit();
    }

    @Override
    protected void play(boolean faulty) {
        inserts(faulty ? 400 : 24, faulty ? 400 : 24);
    }

    @Override
    protected Observation answer(Probe probe) {
        Index unique = new Index("number_1", List.of(), Set.of(Index.Trait.UNIQUE), Collation.SIMPLE, "", 0, 0);
        return new IndexUse(rig.millis(), RETRY.namespace(), List.of(unique), "", false);
    }

    @Test
    void itNamesTheCollectionTheApplicationAndTheIndex() {
        assertThat(fire().summary())
                .isEqualTo("400 inserts a second fail on db1:1, in shop.receipts, from importer. Its unique index is"
                        + " number_1.");
    }

    @Test
    void duplicatesAmongManySuccessesAreNoLoop() {
        rig.run(120, () -> inserts(2000, 200));
        assertThat(rig.findings()).isEmpty();
    }

    @Test
    void aFewErrorsOnABusyMemberAreNotPutDownToAQueryOfTheSamePace() {
        rig.run(120, () -> {
            primary.runs(SimulatedMember.find("items", "sku", "search"), Plan.UNKNOWN, 20_000, 0.2)
                    .runs(SimulatedMember.find("rates", "day", "pricing"), Plan.UNKNOWN, 70, 1)
                    .has(Vital.ERRORS, 60);
            inserts(20, 0);
        });
        assertThat(rig.findings()).isEmpty();
    }

    @Test
    void transactionsThatMeetConflictsAreLeftToHotDocument() {
        rig.run(120, () -> {
            primary.has(Vital.ERRORS, 700).has(Vital.WRITE_CONFLICTS, 63).has(Vital.TRANSACTIONS_ABORTED, 63);
            inserts(20, 0);
        });
        assertThat(rig.findings()).isEmpty();
    }

    @Test
    void anErrorThatReachesNoCollectionIsReportedWithoutOne() {
        rig.run(40, () -> {
            primary.has(Vital.ERRORS, 300);
            inserts(20, 0);
        });
        assertThat(rig.finding().summary()).isEqualTo("300 operations a second fail on db1:1.");
    }
}
