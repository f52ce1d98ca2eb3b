package io.mongowatch.source;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.Probe;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.mongo.ServerError;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SourceRunnerTest {
    private final FakeCluster cluster = new FakeCluster().sharded("a");
    private int runs;

    private void start(SourceSpec.Builder declared, Poll poll) {
        SourceSpec spec = declared.polled(ofSeconds(2));
        cluster.sources.runner().poll(spec, () -> poll);
        cluster.start(spec);
    }

    @Test
    void everySourceAndEveryProbeIsWired() {
        for (SourceSpec spec : Sources.ALL) {
            assertThat(cluster.start(spec)).isNotNull();
            spec.source().offers().stream()
                    .filter(Probe.class::isAssignableFrom)
                    .forEach(kind ->
                            assertThat(cluster.sources.runner().answerer(kind)).isNotNull());
        }
    }

    @ParameterizedTest
    @CsvSource({"false, false, 30", "true, true, 30", "true, false, 10"})
    void onlyAnEasedPollSlowsDownAndOnlyWhileNothingIsWritten(boolean eased, boolean written, int runsInAMinute) {
        SourceSpec.Builder declared = SourceSpec.named("counted");
        start(eased ? declared.easedWhenQuiet() : declared, () -> {
            runs++;
            return Future.succeededFuture("");
        });
        for (int second = 0; second < 120; second++) {
            runs = second == 60 ? 0 : runs;
            cluster.scheduler.streamed(written);
            cluster.time.advance(ofSeconds(1));
        }
        assertThat(runs).isEqualTo(runsInAMinute);
    }

    @ParameterizedTest
    @CsvSource({"0, 8000, NOT_APPLICABLE", "1, 8000, BLIND", "0, 13, BLIND"})
    void onlyWhatAtlasHasNeverOfferedDoesNotApply(int answers, int code, SourceHealth.State state) {
        start(
                SourceSpec.named("refused"),
                () -> runs++ < answers ? Future.succeededFuture("") : Future.failedFuture(ServerError.answered(code)));
        cluster.time.advance(ofSeconds(10));
        assertThat(cluster.observed(SourceHealth.class))
                .last()
                .extracting(SourceHealth::state)
                .isEqualTo(state);
    }

    /** Every fifth run takes 20 s, and the others no time. */
    private Future<String> unevenPoll() {
        Promise<String> done = Promise.promise();
        cluster.time.after(runs++ % 5 == 0 ? 20_000 : 1, () -> done.complete(""));
        return done.future();
    }

    @Test
    void aPollsOccasionalLongPassIsNotTakenForSilence() {
        start(SourceSpec.named("uneven"), this::unevenPoll);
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
        start(SourceSpec.named("uneven").onlyWhenSharded(), this::unevenPoll);
        cluster.time.advance(ofMinutes(1));
        assertThat(runs).isZero();
        assertThat(cluster.observed(SourceHealth.class))
                .containsExactly(
                        SourceHealth.lasting("uneven", "", SourceHealth.State.NOT_APPLICABLE, "not a sharded cluster"));
    }
}
