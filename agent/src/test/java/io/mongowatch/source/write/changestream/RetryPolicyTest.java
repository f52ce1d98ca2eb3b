package io.mongowatch.source.write.changestream;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.mongo.ServerError;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RetryPolicyTest {
    private final ServerError steppedDown = ServerError.answered(189);
    private final RetryPolicy policy = new RetryPolicy();

    @ParameterizedTest
    @CsvSource({
        "40415, true, true, MERGE_STREAMS",
        "13, true, true, MERGE_STREAMS",
        "13, false, true, WAIT",
        "241, false, true, RAISE_EVENT_LIMIT",
        "10334, false, true, STEP_OVER_EVENT",
        "16490, false, false, STEP_OVER_EVENT",
        "286, true, true, SKIP_AHEAD",
        "136, false, true, SKIP_AHEAD",
        "286, true, false, WAIT",
        "189, true, true, WAIT"
    })
    void choosesARemedy(int code, boolean openingOneShard, boolean inThePast, RetryPolicy.Remedy remedy) {
        assertThat(RetryPolicy.remedy(ServerError.answered(code), openingOneShard, inThePast))
                .isEqualTo(remedy);
    }

    @Test
    void theWaitDoublesUpToFiveSecondsAndStartsAgainAfterAReply() {
        assertThat(Stream.generate(() -> policy.backOff(steppedDown, false, 0)).limit(7))
                .containsExactly(250L, 500L, 1000L, 2000L, 4000L, 5000L, 5000L);
        policy.succeeded(0);
        assertThat(policy.backOff(steppedDown, false, 0)).isEqualTo(250);
    }

    @ParameterizedTest
    @CsvSource({"0, 20000", "1, 25000"})
    void aRefusalWaitsLongAtOnce(double jitter, long millis) {
        assertThat(policy.backOff(ServerError.answered(13), false, jitter)).isEqualTo(millis);
    }

    @ParameterizedTest
    @CsvSource({"true, true, 30, true", "true, true, 1, false", "true, false, 30, false", "false, true, 30, false"})
    void isPatientAfterATimeoutWithoutARouterUntilItHasCaughtUp(
            boolean timeout, boolean withoutRouter, double lagSeconds, boolean patient) {
        policy.backOff(timeout ? ServerError.of(new TimeoutException()) : steppedDown, withoutRouter, 0);
        policy.succeeded(lagSeconds);
        assertThat(policy.isPatient()).isEqualTo(patient);
    }
}
