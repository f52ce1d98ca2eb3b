package io.mongowatch.detect.query;

import static io.mongowatch.detect.query.PlayedQueries.along;
import static io.mongowatch.detect.query.PlayedQueries.find;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Topology;
import io.mongowatch.model.load.Timing;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.Shape;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PlanRegressionTest extends DetectorTable {
    private static final Shape SHAPE = find("{sku: 1, state: 2}");
    private static final Plan GOOD = along("sku:1");
    private static final Plan BAD = along("state:1");

    private final PlayedQueries queries = new PlayedQueries(rig);
    private double badMillis = 50;
    private double badExamined = 25_000;

    PlanRegressionTest() {
        super(PlanRegression::new, new Timing(60, 10, 60, 20, 110));
        queries.indexes = "_id:1; sku:1; state:1";
    }

    @Override
    protected void play(boolean faulty) {
        queries.runs(SHAPE, faulty ? BAD : GOOD, 10, faulty ? badMillis : 10, faulty ? badExamined : 5000);
        queries.caches(SHAPE, faulty ? BAD : GOOD, faulty ? 2 : 1);
        queries.emit();
    }

    @Override
    protected Observation answer(Probe probe) {
        return queries.answer(probe);
    }

    private void run(int seconds, Runnable script) {
        rig.run(seconds, () -> {
            script.run();
            queries.emit();
        });
    }

    private void assertNeverFound() {
        assertThat(rig.findings()).isEmpty();
        assertThat(rig.ended()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void itGivesBothPlansAndTheMoment(boolean onASecondary) {
        queries.onASecondary = onASecondary;
        healthy(300);
        long onset = rig.millis();
        faulty(400);

        assertThat(rig.evidence())
                .containsEntry("plan_before", "IXSCAN {sku: 1}")
                .containsEntry("plan", "IXSCAN {state: 1}")
                .containsEntry("app_name", "checkout")
                .containsEntry("cause", "data_or_values");
        assertThat(rig.finding().summary()).containsPattern("[56] times as long");
        assertThat(rig.snapshot().findings().get(0).startedAt().toEpochMilli()).isCloseTo(onset, within(15_000L));
    }

    @ParameterizedTest
    @CsvSource({"10, 5000", "4, 2000", "15, 7500", "80, 5000"})
    void aPlanThatIsNoWorseOrOnlyHeldUpIsNotReported(double millis, double examined) {
        badMillis = millis;
        badExamined = examined;
        healthy(120);
        faulty(900);
        assertNeverFound();
    }

    @Test
    void fiveTimesTheDocumentsCountEvenIfTheTimeOnlyDoubles() {
        badMillis = 22;
        assertThat(fire().summary()).containsPattern("examines [45] times as much");
    }

    @Test
    void anEarlierOverloadDoesNotMakeTheGoodPlanLookSlow() {
        queries.indexes = "_id:1; sku:1";
        run(40, () -> queries.runs(SHAPE, GOOD, 10, 100, 1));
        run(50, () -> queries.runs(SHAPE, GOOD, 10, 2, 1));
        queries.indexes = "_id:1";
        run(60, () -> queries.runs(SHAPE, Plan.COLLECTION_SCAN, 10, 30, PlayedQueries.DOCUMENTS));
        assertThat(rig.evidence()).containsEntry("cause", "index_dropped");
    }

    @Test
    void moreRunsUnderAnEqualPlanAreNoRegression() {
        healthy(120);
        run(600, () -> queries.runs(SHAPE, BAD, 80, 10, 5000));
        assertNeverFound();
    }

    @Test
    void itOutlastsTheLedgersHorizonAndDoesNotComeBackAfterItsCure() {
        Diagnosis finding = fire();
        faulty(3600);
        assertThat(rig.finding().id()).isEqualTo(finding.id());
        healthy(900);
        assertThat(rig.findings()).isEmpty();
        assertThat(rig.ended()).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        _id:1; sku:1 HIDDEN | index_hidden  | .unhideIndex("sku_1")     | .hideIndex("sku_1")
        _id:1               | index_dropped | .createIndex({"sku": 1})  | .dropIndex("sku_1")
        """)
    void aQueryThatWasNeverCaughtLosesItsIndex(String left, String cause, String restore, String undo) {
        queries.indexes = "_id:1; sku:1";
        run(90, () -> queries.runs(SHAPE, GOOD, 10, 0.01, 1));
        queries.indexes = left;
        run(60, () -> queries.runs(SHAPE, Plan.COLLECTION_SCAN, 10, 40, PlayedQueries.DOCUMENTS));

        assertThat(rig.evidence()).containsEntry("cause", cause).containsEntry("plan_before", "IXSCAN {sku: 1}");
        assertThat(rig.evidence().get("restore_command")).endsWith(restore);
        assertThat(rig.evidence().get("undo_command")).endsWith(undo);
    }

    @ParameterizedTest
    @CsvSource({"7.0.1, planCacheSetFilter, planCacheClearFilters", "8.0.4, setQuerySettings, removeQuerySettings"})
    void thePinIsTheOneThatTheVersionHas(String version, String restore, String undo) {
        queries.topology = new Topology(Topology.Kind.REPLICA_SET, version, queries.topology.shards());
        queries.serverHash = "AB".repeat(32);
        fire();

        assertThat(rig.evidence().get("restore_command")).contains(restore, "{\"sku\": 1}");
        assertThat(rig.evidence().get("undo_command")).contains(undo);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theIndexThatWasJustLostIsNamedAndNotASlowPlanOfLongAgo(boolean withoutTop) {
        queries.withoutTop = withoutTop;
        queries.indexes = "_id:1; state:1";
        run(900, () -> queries.runs(SHAPE, BAD, 10, 30, 15_000));
        queries.indexes = "_id:1; sku:1";
        run(1800, () -> queries.runs(SHAPE, GOOD, 10, 0.001, 1));
        queries.indexes = "_id:1; sku:1 HIDDEN";
        run(70, () -> queries.runs(SHAPE, Plan.COLLECTION_SCAN, 10, 40, PlayedQueries.DOCUMENTS));
        assertThat(rig.evidence().get("restore_command")).endsWith(".unhideIndex(\"sku_1\")");

        queries.indexes = "_id:1; sku:1";
        run(35, () -> queries.runs(SHAPE, GOOD, 10, 0.001, 1));
        assertThat(rig.finding().remedy()).startsWith("Nothing more");
    }

    @Test
    void aNewQueryWithAHintDoesNotInheritThePlanOfItsSibling() {
        healthy(120);
        rig.run(200, () -> {
            queries.runs(
                    find("{sku: 1, state: 2}, hint: {$natural: 1}"),
                    Plan.COLLECTION_SCAN,
                    3,
                    100,
                    PlayedQueries.DOCUMENTS);
            play(false);
        });
        assertNeverFound();
    }

    @Test
    void anUpgradeIsNamed() {
        healthy(60);
        queries.topology = new Topology(Topology.Kind.REPLICA_SET, "8.3.1", queries.topology.shards());
        faulty(60);
        assertThat(rig.finding().summary()).contains("after MongoDB went from", "to 8.3.1");
    }

    @Test
    void aRunThatEndsWithinItsTrialHasTheCachedPlan() {
        for (Plan plan : List.of(GOOD, BAD)) {
            run(plan.equals(GOOD) ? 300 : 100, () -> {
                queries.runs(SHAPE, Plan.UNKNOWN, 10, plan.equals(GOOD) ? 10 : 60, plan.equals(GOOD) ? 5000 : 30_000);
                queries.caches(SHAPE, plan, plan.hashCode());
            });
        }
        assertThat(rig.evidence()).containsEntry("plan_before", GOOD.text()).containsEntry("plan", BAD.text());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void onlyAnEntryThatIsAlwaysNewShowsReplanning(boolean renewed) {
        run(120, () -> {
            queries.runs(SHAPE, Plan.UNKNOWN, 10, 30, 10_000);
            queries.caches(SHAPE, GOOD, renewed ? rig.millis() : 1);
        });
        if (renewed) {
            assertThat(rig.evidence())
                    .containsEntry("cause", "replanning")
                    .containsEntry("suggested_index", "{\"sku\": 1, \"state\": 1}");
        } else {
            assertNeverFound();
        }
    }
}
