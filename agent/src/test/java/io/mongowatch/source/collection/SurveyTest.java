package io.mongowatch.source.collection;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.Facts;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.Extremes;
import io.mongowatch.model.collection.IndexUse;
import io.mongowatch.model.collection.MeasurementCount;
import io.mongowatch.model.collection.Work;
import io.mongowatch.model.member.Roster;
import io.mongowatch.source.Backlog;
import io.mongowatch.source.FakeCluster;
import io.mongowatch.source.operation.Hints;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SurveyTest {
    private final FakeCluster cluster =
            new FakeCluster().replicaSet("rs", "p:1").known(Facts.catalog(Facts.ORDERS));
    private final Hints hints = new Hints();
    private final IndexReader indexes = new IndexReader(cluster.engine, cluster.servers, cluster.reads, hints);
    private final Survey survey = new Survey(
            cluster.engine,
            cluster.reads,
            cluster.activity,
            cluster.examination,
            new IndexVisits(cluster.engine, indexes, hints, cluster.examination));

    private void holds(double sizeBytes, double documents) {
        cluster.known(new CollectionStats(
                0, Facts.ORDERS, false, Map.of("rs", Facts.part(sizeBytes, documents, Facts.NO_WORK))));
    }

    @BeforeEach
    void answer() {
        cluster.router.on("$indexStats").rows("{spec: {name: 'a_1', key: {a: 1}}, uses: 0, countedMillis: 9e8}");
        cluster.router
                .on("$maxN")
                .rows("{examined: 9, array: {n: 40, path: 'a.b'},"
                        + " largest: [{size: 70, id: 1}, {size: 70, id: 1}, {size: 50}]}");
    }

    @ParameterizedTest
    @CsvSource({"1000, 9, ALL", "1e9, 9000, SAMPLE", "1e6, 50000, SAMPLE"})
    void aSmallCollectionIsReadWholeAndALargerOneSampled(double sizeBytes, double documents, Extremes.Reach reach) {
        holds(sizeBytes, documents);
        cluster.finish(survey.read());
        assertThat(cluster.observed(Extremes.class).isEmpty())
                .as("saves up first")
                .isEqualTo(sizeBytes > 1e7);
        cluster.time.advance(Duration.ofSeconds(60));
        cluster.finish(survey.read());
        Extremes found = cluster.observed(Extremes.class).get(0);
        assertThat(found.reach()).isEqualTo(reach);
        assertThat(found.largest())
                .containsExactly(new Extremes.Sized(Facts.key("{_id: 1}"), 70), new Extremes.Sized(null, 50));
        assertThat(found.longestArray()).hasValue(new Extremes.LongArray("a.b", 40));
        assertThat(cluster.observed(IndexUse.class)).isNotEmpty();
    }

    @Test
    void itReturnsEarlyOnlyToACollectionThatHasChanged() {
        for (double size : List.of(1000.0, 1000.0, 1500.0)) {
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
        assertThat(cluster.engine.inventory().failure(Extremes.class, Facts.ORDERS))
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

    @Test
    void anIndexThatIsCalledUnusedIsCountedAgainWithinAMinute() {
        cluster.known(new Roster(new ShardId("rs"), Set.of(new MemberId("rs", "p:1")), true));
        holds(1000, 9);
        for (int seconds = 0; seconds <= 40; seconds += 2) {
            cluster.finish(survey.read());
            cluster.time.advance(Duration.ofSeconds(2));
        }
        assertThat(cluster.observed(IndexUse.class)).hasSize(2);
    }

    @Test
    void theBusiestCollectionIsVisitedFirst() {
        List<Namespace> all = Stream.of("a", "b", "c")
                .map(name -> new Namespace("shop", name))
                .toList();
        cluster.known(Facts.catalog(all.toArray(Namespace[]::new)));
        List<Integer> reads = List.of(5, 900, 70);
        for (int i = 0; i < all.size(); i++) {
            Work work = new Work(reads.get(i), 0, 0, 0, Optional.empty());
            cluster.known(new CollectionStats(0, all.get(i), false, Map.of("rs", Facts.part(1000, 9, work))));
        }
        all.forEach(round -> cluster.finish(survey.read()));
        assertThat(cluster.observed(Extremes.class))
                .extracting(found -> found.subject().collection())
                .containsExactly("b", "c", "a");
        assertThat(cluster.observed(IndexUse.class))
                .extracting(use -> use.subject().collection())
                .containsExactly("b", "c", "a");
    }

    @ParameterizedTest
    @CsvSource({"10, 0, 1", "10, 10, 0", "5000, 0, 0"})
    void aSmallTimeSeriesIsCountedIfItsCountersSayNothing(double buckets, double openedSinceTheStart, int counts) {
        Optional<CollectionStats.Buckets> counters = Optional.of(new CollectionStats.Buckets(openedSinceTheStart, 0));
        cluster.known(new CollectionStats(
                0,
                Facts.ORDERS,
                false,
                Map.of("rs", new CollectionStats.Part("p:1", 9000, buckets, 0, Facts.NO_WORK, counters))));
        cluster.router.on("$count").rows("{n: 500}");
        cluster.finish(survey.read());
        assertThat(cluster.observed(MeasurementCount.class))
                .hasSize(counts)
                .allMatch(count -> count.scaledTo(12) == 600);
        assertThat(survey.backlog()).get().matches(backlog -> backlog.done() == backlog.total());
    }
}
