package io.mongowatch.source.collection;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.Facts;
import io.mongowatch.model.Allowance;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.source.FakeCluster;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class StatsPollTest {
    private final FakeCluster cluster = new FakeCluster().sharded("a");
    private final StatsPoll poll = new StatsPoll(cluster.context);

    private void collections(int count) {
        cluster.known(Facts.catalog(IntStream.range(0, count)
                .mapToObj(i -> new Namespace("shop", "c" + i))
                .toArray(Namespace[]::new)));
        cluster.router
                .on("$collStats")
                .rows(
                        "{shard: 'a', size: 1, count: 1, latencyStats: {reads: {ops: 0, latency: 0}, writes: {ops: 0}, commands: {latency: 0}}}");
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
        assertThat(cluster.context.inventory.all(CollectionStats.class)).hasSize(300);
    }

    @Test
    void collectionsThatAlwaysFailAreNamedAndDoNotBlindTheRest() {
        collections(10);
        Stream.of("c3", "c7")
                .forEach(name -> cluster.router.on("$collStats", name).fail(50));
        IntStream.range(0, 3).forEach(i -> round());
        assertThat(round()).isTrue();
        assertThat(cluster.context.inventory.all(CollectionStats.class)).hasSize(8);
        assertThat(cluster.observed(ReadFailure.class))
                .filteredOn(failure -> failure.kind() == CollectionStats.class)
                .extracting(failure -> failure.subject().label())
                .containsOnly("shop.c3", "shop.c7");
    }
}
