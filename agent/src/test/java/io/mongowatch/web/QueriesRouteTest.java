package io.mongowatch.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.vertx.core.MultiMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QueriesRouteTest {
    private static final long NOW = 1_800_000_000_000L;

    @Test
    void theEarlierSpanEndsThatLongBeforeTheLaterOne() {
        MultiMap parameters =
                MultiMap.caseInsensitiveMultiMap().add("until", "1h").add("against", "24h");
        assertThat(QueriesRoute.query(parameters, NOW).againstMillis()).hasValue(NOW - 25 * 3_600_000);
    }

    @ParameterizedTest
    @CsvSource({"limit, 501", "limit, many", "against, 0s", "against, yesterday", "since, 2999-01-01T00:00:00Z"})
    void aBadParameterIsNamed(String name, String value) {
        assertThatIllegalArgumentException()
                .isThrownBy(() ->
                        QueriesRoute.query(MultiMap.caseInsensitiveMultiMap().add(name, value), NOW))
                .withMessageContaining(name);
    }
}
