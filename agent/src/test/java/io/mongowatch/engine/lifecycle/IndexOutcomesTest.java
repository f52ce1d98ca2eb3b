package io.mongowatch.engine.lifecycle;

import static io.mongowatch.detect.query.PlayedQueries.along;
import static io.mongowatch.detect.query.PlayedQueries.find;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.Rig;
import io.mongowatch.detect.query.PlanRegression;
import io.mongowatch.detect.query.PlayedQueries;
import io.mongowatch.model.ClusterEvent;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.operation.Plan;
import java.util.List;
import org.junit.jupiter.api.Test;

class IndexOutcomesTest {
    private final Rig rig = new Rig(PlanRegression::new, this::answer);
    private final PlayedQueries queries = new PlayedQueries(rig);

    private Observation answer(Probe probe) {
        return queries.answer(probe);
    }

    private void run(String indexes, Plan plan, double millis, double examined) {
        queries.indexes = "_id:1; " + indexes;
        rig.run(240, () -> {
            queries.runs(find("{sku: 1, state: 1}"), plan, 5, millis, examined);
            queries.emit();
        });
    }

    private List<String> effects() {
        return rig.events().stream()
                .filter(event -> event.kind() == ClusterEvent.Kind.INDEX_EFFECT)
                .map(ClusterEvent::summary)
                .toList();
    }

    @Test
    void eachChangeIsToldOnceWithWhatCameOfItAndItsUndoing() {
        run("", Plan.COLLECTION_SCAN, 40, 100_000);
        run("sku:1", along("sku:1"), 0.3, 10);
        run("sku:1 HIDDEN", Plan.COLLECTION_SCAN, 40, 100_000);

        assertThat(effects()).hasSize(2);
        assertThat(effects().get(0))
                .contains(
                        "sku_1 was created: faster is find {sku: ?, state: ?}",
                        "None is measurably slower",
                        "examines 10 documents")
                .endsWith(".hideIndex(\"sku_1\")");
        assertThat(effects().get(1))
                .contains("sku_1 was hidden", "Slower is find {sku: ?, state: ?}")
                .endsWith(".unhideIndex(\"sku_1\")");
    }

    @Test
    void aQueryThatIsHeldUpByOtherLoadIsNotLaidToTheIndex() {
        run("sku:1; state:1", along("sku:1"), 20, 5000);
        run("state:1", along("state:1"), 100, 5000);

        assertThat(effects())
                .singleElement()
                .asString()
                .contains("sku_1 was dropped", "None is measurably slower", "createIndex({\"sku\": 1}");
    }

    @Test
    void aReplacementIsUndoneByBuildingTheOldIndexFirst() {
        run("state:1", along("state:1"), 40, 20_000);
        queries.indexes = "_id:1; state:1; sku:1";
        rig.run(20, queries::emit);
        run("sku:1", along("sku:1"), 0.3, 10);

        assertThat(effects())
                .singleElement()
                .asString()
                .containsSubsequence("To undo it", "createIndex({\"state\"", "hideIndex(\"sku_1");
    }

    @Test
    void noCommandRebuildsAUniqueIndexWithoutItsOptions() {
        run("sku:1 UNIQUE", along("sku:1"), 0.3, 1);
        run("", Plan.COLLECTION_SCAN, 40, 100_000);

        assertThat(effects()).singleElement().asString().endsWith("build sku_1 again from your own definition");
    }
}
