package io.mongowatch.source;

import static io.mongowatch.mongo.Commands.doc;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.parse.Reply;
import java.time.Duration;
import java.util.Set;
import org.bson.BsonDateTime;
import org.bson.BsonTimestamp;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ServerClocksTest {
    private final FakeTime time = new FakeTime();
    private final ServerClocks clocks = new ServerClocks(time);

    @ParameterizedTest
    @ValueSource(longs = {300_000, -300_000})
    void aClockThatStepsIsFollowedAtTheNextReply(long step) {
        reply("a", 0, 10);
        reply("a", step, 10);
        assertThat(clocks.serverNow("a") - time.millis()).isBetween(step - 5, step + 5);
    }

    @Test
    void aSlowReplyDoesNotMoveTheEstimate() {
        reply("a", 7000, 0);
        reply("a", 7000, 20_000);
        assertThat(clocks.toAgentTime("a", time.millis() + 7000)).isEqualTo(time.millis());
    }

    @Test
    void writesMadeTogetherOnShardsWhoseClocksDifferGetOneTime() {
        reply("a", 0, 0);
        reply("b", -35_000, 0);
        long made = time.millis();
        time.advance(Duration.ofSeconds(3));
        assertThat(clocks.writeTimes("a").atMillis(made, clusterTime(made))).isEqualTo(made);
        assertThat(clocks.writeTimes("b").atMillis(made - 35_000, clusterTime(made)))
                .isEqualTo(made);
        assertThat(clocks.writeTimes("").atMillis(made - 35_000, clusterTime(made)))
                .as("on a merged stream")
                .isEqualTo(made);
        assertThat(clocks.clusterTimeToAgentTime(clusterTime(made))).isEqualTo(made);
    }

    @Test
    void noWriteLiesInTheFuture() {
        long ahead = time.millis() + 60_000;
        assertThat(clocks.writeTimes("a").atMillis(ahead, clusterTime(ahead))).isEqualTo(time.millis());
    }

    @Test
    void aRouterWhoseClockIsAheadDoesNotStartAStreamInTheFuture() {
        long now = time.millis();
        clocks.heard(
                ServerClocks.ROUTER,
                now,
                new Reply(doc(
                        "localTime",
                        new BsonDateTime(now + 60_000),
                        "$clusterTime",
                        doc("clusterTime", new BsonTimestamp(clusterTime(now))))));
        assertThat(clocks.presentClusterTime("a")).isEqualTo(clusterTime(now) + 1);
    }

    @Test
    void aRemovedShardNoLongerLeadsTheClusterTime() {
        reply("a", 0, 0);
        reply("b", 60_000, 0);
        clocks.retain(Set.of("a"));
        assertThat(clocks.clusterTimeToAgentTime(clusterTime(time.millis()))).isEqualTo(time.millis());
    }

    private void reply(String shard, long offsetMillis, long roundTripMillis) {
        long sent = time.millis();
        time.advance(Duration.ofMillis(roundTripMillis));
        clocks.heard(shard, sent, sent + roundTripMillis / 2 + offsetMillis);
    }

    private static long clusterTime(long millis) {
        return (millis / 1000) << 32;
    }
}
