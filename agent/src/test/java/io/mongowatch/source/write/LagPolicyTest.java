package io.mongowatch.source.write;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.OptionalLong;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LagPolicyTest {
    private static final long NOW = 1_000_000;
    private static final Duration MAX_LAG = Duration.ofSeconds(60);
    private final LagPolicy policy = new LagPolicy(NOW);

    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "an idle stream between no-ops, 20000, , 0",
        "an empty reply from long ago, 40000, , 40",
        "a fresh event, 900, 100, 0.1",
        "an old event, 30500, 30000, 30",
        "an old event that the server has scanned far past, 1000, 30000, 1",
        "an event from the future, -500, -500, 0"
    })
    void measuresOneReply(String name, long reachedAge, Long eventAge, double lagSeconds) {
        OptionalLong event = eventAge == null ? OptionalLong.empty() : OptionalLong.of(NOW - eventAge);
        assertThat(policy.measure(NOW, new LagPolicy.Progress(NOW - reachedAge, event, true, false)))
                .isEqualTo(lagSeconds);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "after a full batch, 3000, true, false, 3",
        "after old events, 8000, false, false, 8",
        "after a full batch and a further scan, 3000, true, true, 0",
        "after a few fresh events, 3000, false, false, 0"
    })
    void anEmptyReplyMeansIdleOnlyIfNothingWasLeft(
            String name, long age, boolean full, boolean advanced, double lagSeconds) {
        events(age, full);
        assertThat(policy.measure(NOW, new LagPolicy.Progress(NOW - age, OptionalLong.empty(), advanced, false)))
                .isEqualTo(lagSeconds);
    }

    @ParameterizedTest
    @CsvSource({"0, 4900, false", "0, 5000, true", "5000, 2000, true", "5000, 1900, false"})
    void fallsBehindAtFiveSecondsAndCatchesUpBelowTwo(long firstAge, long secondAge, boolean behind) {
        events(firstAge, false);
        events(secondAge, false);
        assertThat(policy.isBehind()).isEqualTo(behind);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "losing ground, 100, 15000, 101, true, true",
        "holding its distance, 100, 15000, 100, true, true",
        "gaining, 100, 15000, 99, true, false",
        "too soon to tell, 100, 14000, 110, true, false",
        "within the limit, 50, 15000, 60, true, false",
        "only now past the limit, 50, 15000, 70, true, false",
        "stalled, 100, 26000, 126, false, false"
    })
    void givesUpOnlyWhenFarBehindAndNotGaining(
            String name, double firstLag, long later, double secondLag, boolean moving, boolean hopeless) {
        assertThat(policy.isHopeless(NOW, firstLag, MAX_LAG)).isFalse();
        if (moving) {
            policy.advanced(NOW + later);
        }
        assertThat(policy.isHopeless(NOW + later, secondLag, MAX_LAG)).isEqualTo(hopeless);
        assertThat(policy.isStalled(NOW + later)).isEqualTo(!moving);
    }

    private void events(long age, boolean full) {
        policy.measure(NOW, new LagPolicy.Progress(NOW - age, OptionalLong.of(NOW - age), true, full));
    }
}
