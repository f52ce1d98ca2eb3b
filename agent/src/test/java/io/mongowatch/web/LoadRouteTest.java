package io.mongowatch.web;

import static io.mongowatch.history.LoadQuery.Dimension.APP;
import static io.mongowatch.history.LoadQuery.Dimension.MEMBER;
import static io.mongowatch.history.LoadQuery.Dimension.WAIT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mongowatch.history.LoadQuery;
import io.vertx.core.MultiMap;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LoadRouteTest {
    private static final long NOW = 1_800_000_000_000L;
    private static final long MINUTE = 60_000;

    private static LoadQuery query(String text) {
        MultiMap parameters = MultiMap.caseInsensitiveMultiMap();
        Stream.of(text.split("&")).map(pair -> pair.split("=", 2)).forEach(pair -> parameters.add(pair[0], pair[1]));
        return LoadRoute.query(parameters, NOW);
    }

    @ParameterizedTest
    @CsvSource({
        "other=x, 15, 0",
        "since=1h, 60, 0",
        "until=1h, 75, 60",
        "since=5m&until=2100-01-01T00:00:00Z, 5, 0",
        "since=400d, 51840, 0"
    })
    void theSpanEndsNowAtTheLatestAndIsNoLongerThanWhatIsKept(String text, long sinceMinutes, long untilMinutes) {
        assertThat(query(text))
                .isEqualTo(new LoadQuery(NOW - sinceMinutes * MINUTE, NOW - untilMinutes * MINUTE, WAIT, Map.of()));
    }

    @Test
    void ourOwnWordsMayBeTypedInAnyCaseAndAUsersNameIsTakenAsItIs() {
        assertThat(query("by= Member&wait=LOCK &app= Reports"))
                .isEqualTo(new LoadQuery(NOW - 15 * MINUTE, NOW, MEMBER, Map.of(WAIT, "lock", APP, " Reports")));
    }

    @ParameterizedTest
    @CsvSource({"by=host, namespace", "wait=cpu, write_conflict", "since=1h&until=2h, before until", "since=x, 12h"})
    void aRefusalSaysWhatWouldBeTaken(String text, String hint) {
        assertThatThrownBy(() -> query(text))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(hint);
    }
}
