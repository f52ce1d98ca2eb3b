package io.mongowatch.source.collection;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.Facts;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.Extremes;
import io.mongowatch.model.collection.IndexUse;
import io.mongowatch.source.Backlog;
import io.mongowatch.source.FakeCluster;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SurveyTest {
    private final FakeCluster cluster =
            new FakeCluster().replicaSet("rs", "p:1").known(Facts.catalog(Facts.ORDERS));
    private final Survey survey = new Survey(cluster.context);

    private void holds(double sizeBytes, double documents) {
        cluster.known(new CollectionStats(
                0, Facts.ORDERS, false, Map.of("rs", Facts.part(sizeBytes, documents, Facts.NO_WORK))));
    }

    @BeforeEach
    void answer() {
        cluster.router
                .on("$indexStats")
                .rows(
                        "{name: 'a_1', key: {a: 1.0}, uses: 2, countedMillis: 9000}",
                        "{name: 'a_1', key: {a: 1}, uses: 3, countedMillis: 4000, unique: true}");
        cluster.router
                .on("$maxN")
                .rows(
                        "{examined: 9, array: {n: 40, path: 'a.b'}, largest: [{size: 70, id: 1}, {size: 70, id: 1}, {size: 50}]}");
    }

    @ParameterizedTest
    @CsvSource({"1000, 9, ALL", "1e9, 9000, SAMPLE", "1e6, 50000, SAMPLE"})
    void aSmallCollectionIsReadWholeAndALargerOneSampled(double sizeBytes, double documents, Extremes.Reach reach) {
        holds(sizeBytes, documents);
        cluster.finish(survey.read());
        Extremes found = cluster.observed(Extremes.class).get(0);
        assertThat(found.reach()).isEqualTo(reach);
        assertThat(found.largest())
                .containsExactly(new Extremes.Sized(Facts.key("{_id: 1}"), 70), new Extremes.Sized(null, 50));
        assertThat(found.longestArray()).hasValue(new Extremes.LongArray("a.b", 40));
        assertThat(cluster.observed(IndexUse.class).get(0).indexes())
                .containsExactly(new IndexUse.Index(
                        "a_1", List.of(new IndexUse.Field("a", "1")), Set.of(IndexUse.Trait.UNIQUE), "", 5, 4));
    }

    @Test
    void itReturnsEarlyOnlyToACollectionThatHasDoubled() {
        for (double size : List.of(1000.0, 1500.0, 2500.0)) {
            holds(size, 9);
            cluster.finish(survey.read());
            cluster.time.advance(Duration.ofMinutes(2));
        }
        assertThat(cluster.observed(Extremes.class)).hasSize(2);
    }

    @Test
    void aCollectionThatKeepsFailingIsGivenUpSoThatACheckCanEnd() {
        holds(1000, 9);
        cluster.router.on("$maxN").fail(50);
        for (int tries = 0; tries < 3; tries++) {
            assertThat(survey.backlog().orElseThrow().done()).isZero();
            assertThat(cluster.finish(survey.read()).succeeded()).isTrue();
        }
        assertThat(survey.backlog()).hasValue(new Backlog(Backlog.QUERY, Backlog.QUERY));
        assertThat(cluster.context.inventory.failure(Extremes.class, Facts.ORDERS))
                .isPresent();
    }

    @Test
    void aRefusalNamesTheGrant() {
        holds(1000, 9);
        cluster.router.on("$maxN").fail(13);
        cluster.finish(survey.read());
        assertThat(cluster.observed(ReadFailure.class))
                .extracting(ReadFailure::reason)
                .anyMatch(reason -> reason.startsWith("missing grant: find"));
    }
}
