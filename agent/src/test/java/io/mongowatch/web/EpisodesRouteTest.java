package io.mongowatch.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mongowatch.history.HistoryQuery;
import io.vertx.core.MultiMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EpisodesRouteTest {
    private static final long NOW = 1_800_000_000_000L;

    private static HistoryQuery query(String name, String value) {
        return EpisodesRoute.query(MultiMap.caseInsensitiveMultiMap().add(name, value), NOW);
    }

    @ParameterizedTest
    @CsvSource({
        "since, 12h, 12",
        "since, 7D, 168",
        "since, 2027-01-15T06:00:00Z, 2",
        "since, 2027-01-15T06:00:00 01:00, 3",
        "other, x, 24"
    })
    void sinceIsATimeAgoOrAMoment(String name, String value, long hours) {
        assertThat(query(name, value)).isEqualTo(new HistoryQuery(NOW - hours * 3_600_000, Long.MAX_VALUE, ""));
    }

    @Test
    void oneFindingIsLookedUpInTheWholeHistory() {
        assertThat(query("id", "0DFF4399")).isEqualTo(new HistoryQuery(0, Long.MAX_VALUE, "0dff4399"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "12", "-1h", "yesterday", "+999999999-01-01T00:00:00Z"})
    void anythingElseIsRefusedWithAnExample(String value) {
        assertThatThrownBy(() -> query("until", value))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContainingAll("until", "12h");
    }
}
