package io.mongowatch.history;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.MemberId;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Unit;
import io.mongowatch.model.load.Activity;
import io.mongowatch.model.load.LoadSample;
import io.mongowatch.model.load.Wait;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.source.FakeTime;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LoadHistoryTest {
    private static final MemberId ONE = new MemberId("a", "a:1");
    private static final MemberId TWO = new MemberId("a", "a:2");
    private static final long HOUR = 3_600_000;

    @TempDir
    Path directory;

    private final FakeTime time = new FakeTime();

    private LoadHistory open(boolean redact) {
        return new LoadHistory(directory, redact);
    }

    private static LoadSample.Sighting seen(String shape, String app, Wait wait, double count) {
        Activity activity = new Activity(new Namespace("shop", "items"), shape, app, Activity.Kind.FIND);
        return new LoadSample.Sighting(activity, wait, Plan.UNKNOWN, count, 0);
    }

    private void sample(LoadHistory history, MemberId member, int seconds, LoadSample.Sighting... active) {
        history.observe(new LoadSample(time.millis(), member, seconds, List.of(active), List.of()), time);
    }

    private void steady(LoadHistory history, int samples, int seconds, LoadSample.Sighting... active) {
        for (int i = 0; i < samples; i++) {
            time.advance(ofSeconds(seconds));
            sample(history, ONE, seconds, active);
        }
        history.save(time.wallMillis());
    }

    private LoadAnswer read(
            LoadHistory history, long backMillis, LoadQuery.Dimension by, Map<LoadQuery.Dimension, String> only) {
        long now = time.wallMillis();
        return history.read(new LoadQuery(now - backMillis, now, by, only), now);
    }

    private static Map<String, Double> last(LoadAnswer answer) {
        int step = answer.sampled().lastIndexOf(true);
        return answer.series().stream()
                .collect(Collectors.toMap(
                        series -> String.valueOf(series.name()),
                        series -> series.values().get(step)));
    }

    @Test
    void eachMembersLoadCountsByItsOwnSampledTimeAndIsFiltered() {
        try (LoadHistory history = open(false)) {
            steady(history, 10, 1, seen("find {a: ?}", "api", Wait.RUNNING, 2), seen("x", "job'; --", Wait.LOCK, 3));
            sample(history, TWO, 5, seen("find {a: ?}", "api", Wait.RUNNING, 4));
            assertThat(last(read(history, 10_000, LoadQuery.Dimension.WAIT, Map.of())))
                    .isEqualTo(Map.of("running", 6.0, "lock", 3.0));
            assertThat(last(read(
                            history, 10_000, LoadQuery.Dimension.MEMBER, Map.of(LoadQuery.Dimension.APP, "job'; --"))))
                    .isEqualTo(Map.of("a:1", 3.0));
        }
    }

    @Test
    void timeThatWasNotSampledIsNotIdleAndAllOutlastsARestart() {
        try (LoadHistory history = open(false)) {
            steady(history, 3, 1, seen("x", "api", Wait.RUNNING, 1));
        }
        time.advance(ofSeconds(2));
        try (LoadHistory history = open(false)) {
            steady(history, 1, 1);
            LoadAnswer answer = read(history, 6000, LoadQuery.Dimension.APP, Map.of());
            assertThat(answer.sampled()).containsExactly(true, true, true, false, false, true);
            assertThat(answer.series().get(0).values())
                    .startsWith(1.0, 1.0, 1.0)
                    .endsWith(0.0);
        }
    }

    @Test
    void olderTimesAreCoarserAndAsTrue() {
        try (LoadHistory history = open(false)) {
            steady(history, 120, 30, seen("x", "old", Wait.RUNNING, 2));
            time.advance(Duration.ofDays(10));
            steady(history, 60, 1, seen("x", "new", Wait.RUNNING, 1));
            assertThat(read(history, 600_000, LoadQuery.Dimension.APP, Map.of()).stepMillis())
                    .isEqualTo(1000);
            LoadAnswer weeks = read(history, 12 * 24 * HOUR, LoadQuery.Dimension.APP, Map.of());
            assertThat(weeks.steps()).hasSizeLessThanOrEqualTo(901);
            assertThat(weeks.series().get(0).name()).isEqualTo("old");
            assertThat(weeks.series().get(0).values()).containsOnly(0.0, 2.0);
        }
    }

    @Test
    void aFloodOfShapesStaysWithinTheFileAndLeavesTheCostlyOneAndTheSum() throws IOException {
        long limit = Unit.MIB;
        try (LoadHistory history = new LoadHistory(directory, false, limit)) {
            for (int round = 0; round < 60; round++) {
                String prefix = "find {" + "f".repeat(200) + round + "_";
                steady(
                        history,
                        1,
                        1,
                        Stream.concat(
                                        Stream.of(seen("costly", "api", Wait.RUNNING, 5)),
                                        IntStream.range(0, 50)
                                                .mapToObj(i -> seen(prefix + i, "flood", Wait.RUNNING, 1)))
                                .toArray(LoadSample.Sighting[]::new));
            }
            assertThat(history.notes()).isEmpty();
            assertThat(read(history, 60_000, LoadQuery.Dimension.WAIT, Map.of())
                            .series()
                            .get(0)
                            .values())
                    .containsOnly(55.0);
            assertThat(last(read(history, 60_000, LoadQuery.Dimension.SHAPE, Map.of())))
                    .containsEntry("costly", 5.0);
        }
        assertThat(Files.size(directory.resolve("load.db"))).isLessThanOrEqualTo(limit);
    }

    @Test
    void redactionReachesWhatAnEarlierRunStored() throws IOException {
        try (LoadHistory history = open(false)) {
            steady(
                    history,
                    2,
                    1,
                    seen("find {\"seen.alice\": ?}", "api", Wait.RUNNING, 1),
                    seen("find {\"seen.bob\": ?}", "api", Wait.RUNNING, 1));
        }
        try (LoadHistory history = open(true)) {
            assertThat(last(read(history, 2000, LoadQuery.Dimension.SHAPE, Map.of())))
                    .isEqualTo(Map.of("find {\"seen.*\": ?}", 2.0));
        }
        assertThat(Files.readString(directory.resolve("load.db"), StandardCharsets.ISO_8859_1))
                .doesNotContain("alice");
    }

    @Test
    void aDamagedFileIsSetAsideAndSavingGoesOn() throws IOException {
        Files.writeString(directory.resolve("load.db"), "not a database ".repeat(100));
        try (LoadHistory history = open(false)) {
            steady(history, 1, 1);
            assertThat(history.notes()).singleElement().asString().contains("cannot be saved");
            steady(history, 1, 1, seen("x", "api", Wait.RUNNING, 1));
            assertThat(history.notes()).isEmpty();
        }
        assertThat(directory.toFile().list()).anyMatch(name -> name.startsWith("load.db.set-aside-"));
    }

    /** The file has ten minutes in which two operations waited for a lock. */
    @ParameterizedTest
    @CsvSource({"WAIT, lock", "SHAPE, find {status: ?}", "APP, api", "MEMBER, a:1", "NAMESPACE, shop.orders"})
    void aFileOfVersionOneOpensWhole(LoadQuery.Dimension by, String name) throws IOException {
        Files.copy(Path.of("src/test/resources/load-v1.db"), directory.resolve("load.db"));
        long end = 1_800_000_600_000L;
        try (LoadHistory history = open(false)) {
            for (long backMillis : List.of(600_000L, 20 * 24 * HOUR)) {
                assertThat(last(history.read(new LoadQuery(end - backMillis, end, by, Map.of()), end)))
                        .isEqualTo(Map.of(name, 2.0));
            }
        }
    }
}
