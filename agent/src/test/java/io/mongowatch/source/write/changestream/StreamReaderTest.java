package io.mongowatch.source.write.changestream;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.Inventory;
import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.FakeCluster;
import io.mongowatch.source.write.FeedLink;
import io.mongowatch.source.write.LiveConsumer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Several readers at once, on scripted shards. */
class StreamReaderTest {
    private static final long HEAP_BYTES = 96 << 20;
    private final FakeCluster cluster = new FakeCluster();
    private final List<FakeShardStream> shards = new ArrayList<>();

    @Test
    void largeTransactionsOnSixShardsAfterSmallWritesStayWithinTheBudget() {
        start(6);
        shards.forEach(shard -> shard.write(10, 200));
        awaitWrites(60);
        shards.forEach(shard -> shard.write(4000, 4000));
        awaitWrites(60 + 6 * 4000);
        assertThat(mostBytesAtOnce()).isLessThanOrEqualTo(HEAP_BYTES / 16);
        assertThat(cluster.observed(Gap.class)).isEmpty();
        assertThat(cluster.observed(SourceHealth.class))
                .noneMatch(health -> health.state() == SourceHealth.State.BLIND);
    }

    @Test
    void shardsWithMegabyteKeysTakeTurnsAndThenSpeedUpAgain() {
        start(6);
        shards.forEach(shard -> shard.write(3, 2_000_000));
        awaitWrites(18);
        assertThat(mostBytesAtOnce()).isLessThan(2_100_000);
        shards.forEach(shard -> shard.write(3000, 200));
        awaitWrites(18 + 6 * 3000);
        assertThat(cluster.observed(WriteBatch.class).stream()
                        .mapToInt(batch -> batch.events().size())
                        .max())
                .hasValue(1023);
        assertThat(cluster.observed(Gap.class)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 3})
    void anEventAboveTheHighestLimitIsOneGap(int emptyRepliesFirst) {
        start(1);
        FakeShardStream shard = shards.get(0);
        shard.emptyRepliesBeforeFailing = emptyRepliesFirst;
        shard.write(5, 200);
        // These pass the stream by, as writes to an excluded collection do.
        IntStream.range(0, 20).forEach(i -> shard.write(0, 0));
        shard.write(1, 3_000_000);
        cluster.time.advance(Duration.ofSeconds(2));
        shard.write(7, 200);
        awaitWrites(12);
        assertThat(cluster.observed(Gap.class)).containsExactly(new Gap("s0", Gap.Reason.OVERSIZED_EVENT));
    }

    @ParameterizedTest
    @ValueSource(ints = {-35, 35, 300})
    void aShardWhoseClockDiffersIsNeitherLateNorEarly(int aheadSeconds) {
        start(2);
        shards.get(0).setClockAhead(Duration.ZERO);
        shards.get(1).setClockAhead(Duration.ofSeconds(aheadSeconds));
        long made = cluster.time.millis();
        shards.forEach(shard -> shard.write(1, 200));
        awaitWrites(2);
        assertThat(writes()).extracting(Write::atMillis).containsExactly(made, made);
        assertThat(cluster.observed(WriteBatch.class))
                .filteredOn(batch -> !batch.events().isEmpty())
                .allMatch(batch -> batch.lagSeconds() < 1);
    }

    @ParameterizedTest
    @ValueSource(ints = {5, -5})
    void aStepOfTheAgentsWallClockChangesNothing(int minutes) {
        start(1);
        cluster.time.stepWallClock(Duration.ofMinutes(minutes));
        long made = cluster.time.millis();
        shards.get(0).write(1, 200);
        awaitWrites(1);
        assertThat(writes()).extracting(Write::atMillis).containsExactly(made);
        assertThat(cluster.observed(WriteBatch.class)).allMatch(batch -> batch.lagSeconds() < 1);
    }

    @Test
    void aStreamThatStandsStillIsBlindUntilItMovesAgain() {
        start(1);
        cluster.time.advance(Duration.ofSeconds(23));
        assertThat(health().state()).isEqualTo(SourceHealth.State.FINE);
        cluster.time.advance(Duration.ofSeconds(2));
        assertThat(health().state()).isEqualTo(SourceHealth.State.BLIND);
        assertThat(health().note()).startsWith("stalled");
        shards.get(0).write(1, 200);
        awaitWrites(1);
        assertThat(health().state()).isEqualTo(SourceHealth.State.FINE);
    }

    @Test
    void aFailoverInsideATransactionLosesAndRepeatsNothing() {
        start(1);
        shards.get(0).write(10_000, 200);
        cluster.time.advanceUntil(() -> !writes().isEmpty());
        cluster.router.on("getMore").once().fail(189);
        cluster.time.advanceUntil(() -> health().state() == SourceHealth.State.BLIND);
        awaitWrites(10_000);
        assertThat(cluster.observed(Gap.class)).isEmpty();
    }

    private SourceHealth health() {
        List<SourceHealth> reports = cluster.observed(SourceHealth.class);
        return reports.get(reports.size() - 1);
    }

    private void start(int count) {
        String[] names = IntStream.range(0, count).mapToObj(i -> "s" + i).toArray(String[]::new);
        Stream.of(names).forEach(name -> shards.add(new FakeShardStream(cluster, name)));
        Inventory inventory = new Inventory(new MemoryBudget(HEAP_BYTES));
        inventory.update(cluster.sharded(names).engine.inventory().topology());
        EngineLink engine = new EngineLink(cluster.time, cluster.engine.settings(), inventory, cluster.engine.sink());
        FeedLink link = new FeedLink(engine, cluster.servers, cluster.scheduler);
        new Streams(link, new LiveConsumer(link, cluster.activity, cluster.bookmarks, BsonDocument::new), () -> "")
                .reconcile();
        cluster.time.advance(Duration.ofSeconds(1));
    }

    /** Waits for this many writes, and for long enough after them that a repeated one would show. */
    private void awaitWrites(int count) {
        cluster.time.advanceUntil(() -> cluster.observed(WriteBatch.class).stream()
                        .mapToInt(batch -> batch.events().size())
                        .sum()
                >= count);
        cluster.time.advance(Duration.ofSeconds(1));
        assertThat(writes().size()).isEqualTo(count);
    }

    private List<Write> writes() {
        return cluster.observed(WriteBatch.class).stream()
                .flatMap(batch -> batch.events().stream())
                .toList();
    }

    private long mostBytesAtOnce() {
        Map<Long, Long> total = new HashMap<>();
        shards.forEach(shard -> shard.sentBytes.forEach((at, bytes) -> total.merge(at, bytes, Long::sum)));
        return Collections.max(total.values());
    }
}
