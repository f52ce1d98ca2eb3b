package io.mongowatch.source.collection;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.Facts;
import io.mongowatch.model.Allowance;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.collection.NewBucket;
import io.mongowatch.model.collection.SweepPass;
import io.mongowatch.model.collection.WriteConflicts;
import io.mongowatch.source.FakeCluster;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StatsPollTest {
    private static final String LATENCY =
            "latencyStats: {reads: {ops: 0, latency: 0}, writes: {ops: 0}, commands: {latency: 0}}";

    private final FakeCluster cluster = new FakeCluster().sharded("a");
    private final StatsPoll poll =
            new StatsPoll(cluster.engine, cluster.servers, cluster.reads, cluster.activity, cluster.examination);

    private void collections(int count) {
        cluster.known(Facts.catalog(IntStream.range(0, count)
                .mapToObj(i -> new Namespace("shop", "c" + i))
                .toArray(Namespace[]::new)));
        cluster.router.on("$collStats").rows("{shard: 'a', size: 1, count: 1, " + LATENCY + "}");
    }

    private boolean round() {
        cluster.time.advance(ofSeconds(5));
        return cluster.finish(poll.read()).succeeded();
    }

    @Test
    void everyCollectionIsReachedEvenIfARoundOfThemTakesLong() {
        collections(300);
        cluster.tuning = Tuning.DEFAULT.with(new Allowance(8, 1, 1));
        IntStream.range(0, 400).forEach(i -> round());
        assertThat(cluster.engine.inventory().all(CollectionStats.class)).hasSize(300);
    }

    private CollectionStats read(String collection, String row) {
        Namespace namespace = new Namespace("shop", collection);
        cluster.known(Facts.catalog(namespace));
        cluster.router.on("$collStats").rows(row);
        assertThat(round()).isTrue();
        return cluster.engine.inventory().last(CollectionStats.class, namespace).orElseThrow();
    }

    @ParameterizedTest
    @ValueSource(strings = {"patients", "enxcol_.patients.esc", "enxcol_.patients.ecoc"})
    void anEncryptedCollectionHasItsSizesAndNoFailureAndNoWork(String name) {
        cluster.known(new ReadFailure(WriteConflicts.class, new Namespace("shop", name), "no answer in time"));
        CollectionStats stats = read(name, "{shard: 'a', size: 5000, count: 10, indexes: ['_id_']}");
        assertThat(stats.isEncrypted()).isTrue();
        assertThat(stats.averageDocumentBytes()).isEqualTo(500);
        assertThat(cluster.engine.inventory().failing(WriteConflicts.class)).isEmpty();
        assertThat(cluster.observed(CollectionWork.class)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"fs.chunks, files_id_1_n_1, true", "video.chunks, video_1, false", "parts, files_id_1_n_1, false"})
    void gridFsIsToldByItsNameAndItsIndex(String name, String index, boolean gridFs) {
        CollectionStats stats =
                read(name, "{shard: 'a', size: 1e8, count: 9, indexes: ['_id_', '%s'], %s}".formatted(index, LATENCY));
        assertThat(stats.isGridFsChunks()).isEqualTo(gridFs);
        assertThat(SweepPass.isMadeOf(stats, 8e6)).isEqualTo(!gridFs);
    }

    @ParameterizedTest
    @CsvSource({"10, 10, 500, 500", "20, 10, 500, 1000", "21, 10, 500,", "9000, 1000, 5000, 45000", "0, 0, 0, 0"})
    void measurementsAreEstimatedOnlyFromEnoughBuckets(int stored, int opened, int counted, Double estimate) {
        CollectionStats stats = read(
                "readings",
                "{shard: 'a', size: 1e8, stored: %d, buckets: %d, measurements: %d, %s}"
                        .formatted(stored, opened, counted, LATENCY));
        assertThat(stats.measurements())
                .isEqualTo(estimate == null ? OptionalDouble.empty() : OptionalDouble.of(estimate));
    }

    /** On 9.0 the buckets lie under the collection's own name. */
    @Test
    void aTimeSeriesWithOneNamespaceHasItsBucketsAndIsNotSwept() {
        CollectionStats stats = read("readings", """
                {shard: 'a', size: 1e8, stored: 9, buckets: 9, measurements: 20, %s,
                 series: {bucketsNs: 'shop.readings', numBucketsClosedDueToSize: 0, numBucketsOpenedDueToMetadata: 2,
                   numBucketsClosedDueToTimeBackward: 3, numBucketsArchivedDueToTimeBackward: 4}}
                """.formatted(LATENCY));
        assertThat(stats.shards().get("a").buckets().orElseThrow().reasons())
                .isEqualTo(Map.of(NewBucket.CARDINALITY, 2.0, NewBucket.TIME_BACKWARD, 7.0));
        assertThat(SweepPass.isMadeOf(stats, 8e6)).isFalse();
    }

    @Test
    void collectionsThatAlwaysFailAreNamedAndDoNotBlindTheRest() {
        collections(10);
        Stream.of("c3", "c7")
                .forEach(name -> cluster.router.on("$collStats", name).fail(50));
        IntStream.range(0, 3).forEach(i -> round());
        assertThat(round()).isTrue();
        assertThat(cluster.engine.inventory().all(CollectionStats.class)).hasSize(8);
        assertThat(cluster.observed(ReadFailure.class))
                .filteredOn(failure -> failure.kind() == CollectionStats.class)
                .extracting(failure -> failure.subject().label())
                .containsOnly("shop.c3", "shop.c7");
    }
}
