package io.mongowatch.source;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.SourceHealth;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import org.junit.jupiter.api.Test;

class PollScheduleTest {
    private final FakeCluster cluster = new FakeCluster().sharded("a");
    private int runs;

    /** Every fifth run takes 20 s, and the others no time. */
    private Future<String> unevenPoll() {
        Promise<String> done = Promise.promise();
        cluster.time.after(runs++ % 5 == 0 ? 20_000 : 1, () -> done.complete(""));
        return done.future();
    }

    @Test
    void aPollsOccasionalLongPassIsNotTakenForSilence() {
        cluster.start(SourceSpec.named("uneven").polled(ofSeconds(2), context -> this::unevenPoll));
        cluster.time.advance(ofSeconds(21));
        for (int second = 0; second < 120; second++) {
            cluster.time.advance(ofSeconds(1));
            assertThat(cluster.observed(SourceHealth.class))
                    .last()
                    .matches(health -> health.validUntilMillis() > cluster.time.millis());
        }
    }

    @Test
    void aSourceThatDoesNotApplySaysSoAndIsNotRun() {
        cluster.replicaSet("set", "set:1");
        cluster.start(SourceSpec.named("uneven").onlyWhenSharded().polled(ofSeconds(2), context -> this::unevenPoll));
        cluster.time.advance(ofMinutes(1));
        assertThat(runs).isZero();
        assertThat(cluster.observed(SourceHealth.class))
                .containsExactly(
                        SourceHealth.lasting("uneven", "", SourceHealth.State.NOT_APPLICABLE, "not a sharded cluster"));
    }
}
