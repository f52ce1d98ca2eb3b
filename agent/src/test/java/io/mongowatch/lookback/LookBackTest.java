package io.mongowatch.lookback;

import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.mongowatch.config.Tunings;
import io.mongowatch.detect.Detectors;
import io.mongowatch.engine.EngineSettings;
import io.mongowatch.engine.lifecycle.PastReport;
import io.mongowatch.finding.Outcome;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.source.FakeCluster;
import io.mongowatch.source.FakeTime;
import io.mongowatch.source.write.oplog.FakeOplog;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A look back over a scripted oplog, through the real feed and detectors. */
class LookBackTest {
    private static final long HOUR = 3_600_000;
    private static final long NOW = FakeTime.START_MILLIS;
    private static final String UPDATE =
            "op: 'u', ns: 'shop.orders', o: {$v: 2, diff: {u: {title: 'x'}}}, o2: {_id: 1}";
    private static final String SINGLE = "lsid: {}, " + UPDATE;

    private final FakeCluster cluster = new FakeCluster().replicaSet("rs", "p:1");
    private final FakeOplog oplog = new FakeOplog(cluster, "rs", "p:1");

    private LookBack begin(boolean budgeted) {
        oplog.addAt(NOW, 1, "op: 'n', ns: '', o: {}");
        return beginWithOplogAsItIs(budgeted);
    }

    private LookBack beginWithOplogAsItIs(boolean budgeted) {
        cluster.tuning = Tunings.of(
                "{stream: {mode: oplog}, budget: {background_reads: 16KiB/s},"
                        + " detectors: {fanout_storm: {min_documents: 5000}}}",
                Detectors.specs());
        return new LookBack(
                cluster.sources.feeds(),
                cluster.reads,
                new EngineSettings("test", false, List.of(), Detectors.ALL, () -> cluster.tuning),
                NOW - 72 * HOUR,
                NOW,
                budgeted);
    }

    private PastReport lookBack() {
        return cluster.finish(begin(false).report()).result();
    }

    private void burst(long hoursAgo, int seconds, String fields) {
        IntStream.range(0, seconds).forEach(second -> oplog.addAt(NOW - hoursAgo * HOUR + second * 1000L, 400, fields));
    }

    @Test
    void aSlowStormIsAnEpisodeAtItsOwnTimeAndALoopIsNone() {
        burst(50, 45, UPDATE);
        burst(20, 45, SINGLE);
        PastReport report = lookBack();
        assertThat(report.writes()).isEqualTo(36_000);
        assertThat(report.apartFrom(List.of())).singleElement().satisfies(storm -> {
            assertThat(storm.summary())
                    .isEqualTo("An updateMany rewrote title in 18,000 documents of shop.orders in 44 s.");
            assertThat(storm.startedAt().toEpochMilli()).isCloseTo(NOW - 50 * HOUR, within(2000L));
            assertThat(storm.episode().end().endedAt().toEpochMilli())
                    .isCloseTo(NOW - 50 * HOUR + 45_000, within(10_000L));
            assertThat(storm.episode().end().outcome()).isEqualTo(Outcome.FINISHED);
            assertThat(storm.alerting().firstAt()).isNull();
        });
        assertThat(cluster.observed(WriteBatch.class)).isEmpty();
        assertThat(cluster.bookmarks.streams()).isEmpty();
    }

    @Test
    void aShortOplogIsReplayedFromItsStartAndSaysSo() {
        burst(50, 20, UPDATE);
        burst(20, 20, UPDATE);
        oplog.truncate("p:1", ((NOW - 30 * HOUR) / 1000) << 32);
        PastReport report = lookBack();
        assertThat(report.episodes()).hasSize(1);
        assertThat(report.summary())
                .startsWith("Looked back 30 hours")
                .contains("as far as the oplog reaches", "8,000 writes");
        assertThat(report.notes()).isEmpty();
    }

    @Test
    void aShardThatStopsAnsweringIsGivenUpAndNamed() {
        burst(50, 20, UPDATE);
        LookBack started = begin(false);
        cluster.time.advanceUntil(() -> started.progress().writes() > 0);
        cluster.member("p:1").on().fail(ServerError.UNREACHABLE);
        assertThat(cluster.finish(started.report()).result().notes())
                .singleElement()
                .asString()
                .contains("The writes of rs after", "no server is reachable");
    }

    @Test
    void inTheBackgroundItKeepsToTheBudgetAndGivesItsProgress() {
        IntStream.range(0, 70)
                .forEach(hour -> oplog.addAt(
                        NOW - (71 - hour) * HOUR,
                        1,
                        "op: 'i', ns: 'shop.files', o: {_id: 1, pad: '" + "x".repeat(200_000) + "'}"));
        LookBack started = begin(true);
        cluster.time.advance(ofMinutes(5));
        assertThat(started.report().isComplete()).isFalse();
        assertThat(started.progress().share()).isBetween(0.1, 0.95);
        assertThat(started.progress().secondsLeft()).isPresent();
        oplog.addAt(NOW + 800_000, 1, "op: 'n', ns: '', o: {}");
        assertThat(cluster.finish(started.report()).result().writes()).isEqualTo(70);
    }

    @Test
    void aShardThatCommitsNothingIsGivenUpAndNamed() {
        burst(50, 20, UPDATE);
        assertThat(cluster.finish(beginWithOplogAsItIs(false).report()).result().notes())
                .singleElement()
                .asString()
                .contains("The writes of rs after", "stalled");
    }

    @Test
    void writesThatAreNotWatchedArePaidForToo() {
        IntStream.range(0, 70)
                .forEach(hour -> oplog.addAt(
                        NOW - (71 - hour) * HOUR,
                        1,
                        "op: 'i', ns: 'config.files', o: {_id: 1, pad: '" + "x".repeat(200_000) + "'}"));
        LookBack started = begin(true);
        cluster.time.advance(ofMinutes(2));
        assertThat(started.report().isComplete()).isFalse();
    }
}
