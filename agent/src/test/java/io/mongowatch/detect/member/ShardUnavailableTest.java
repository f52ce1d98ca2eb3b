package io.mongowatch.detect.member;

import static io.mongowatch.detect.member.Replies.NONE;
import static io.mongowatch.detect.member.Replies.PRIMARY;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.DetectorTable;
import io.mongowatch.detect.Facts;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.Severity;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.member.ShardRoute;
import io.mongowatch.model.operation.Operations;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ShardUnavailableTest extends DetectorTable {
    private static final ShardId SHARD = new ShardId("a");

    private OptionalLong lostMillis = OptionalLong.empty();

    ShardUnavailableTest() {
        super(ShardUnavailable::new, new Timing(5, 28, 35, 10, 25));
    }

    @Override
    protected void play(boolean faulty) {
        see(!faulty, faulty ? 0 : 1, !faulty);
    }

    private void see(boolean routerHasPrimary, int answering, boolean agentHasPrimary) {
        lostMillis = routerHasPrimary ? OptionalLong.empty() : OptionalLong.of(lostMillis.orElse(rig.millis()));
        rig.emit(
                Facts.sharded("a"),
                Facts.roster(PRIMARY),
                new ShardRoute(rig.millis(), new ShardId("config"), OptionalLong.empty(), 3),
                new ShardRoute(rig.millis(), SHARD, lostMillis, answering),
                agentHasPrimary
                        ? Replies.historyStore(rig.millis(), PRIMARY, NONE)
                        : new ReadFailure(MemberStatus.class, PRIMARY, "no answer"));
    }

    private CollectionStats stats(Namespace namespace, String shard, double bytes) {
        return new CollectionStats(rig.millis(), namespace, false, Map.of(shard, Facts.part(bytes, 10, Facts.NO_WORK)));
    }

    @Test
    void itSaysWhatLivesThereAndWhatWasRunning() {
        healthy(5);
        rig.emit(
                stats(new Namespace("shop", "carts"), "a", 100),
                stats(Facts.ORDERS, "a", 900),
                stats(new Namespace("shop", "elsewhere"), "b", 5000),
                new Operations(
                        rig.millis(),
                        List.of(new Operations.Operation(Facts.ORDERS, "update", true, "a:1", "backfill", 40)),
                        false));
        faulty(31);
        assertThat(rig.finding().severity()).isEqualTo(Severity.CRITICAL);
        assertThat(rig.finding().summary())
                .isEqualTo("a has been unavailable for 30 s: none of its members answers mongos. It holds data of "
                        + "shop.orders and at least 1 more.");
        assertThat(rig.evidence())
                .containsEntry("namespaces", "shop.orders, shop.carts")
                .containsEntry("was_running", "update on shop.orders for 40 s, from backfill");
        assertThat(rig.metric("shard_serving", "a")).hasValue(0);
    }

    @Test
    void aMemberThatOnlyTheAgentCannotReachIsFine() {
        rig.run(600, () -> see(true, 1, false));
        assertThat(rig.state()).isEqualTo(CheckStatus.State.FINE);
        faulty(29);
        assertThat(rig.findings()).isEmpty();
    }

    @Test
    void theElectionsOfARollingRestartDoNotAddUp() {
        for (int member = 0; member < 5; member++) {
            healthy(5);
            rig.run(14, () -> see(false, 2, false));
            assertThat(rig.findings()).isEmpty();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "0, false, true, no_member_answers",
        "1, false, false, lost_majority",
        "2, false, true, no_primary",
        "0, true, true, router_cut_off"
    })
    void theCauseFollowsFromWhoReachesWhom(int answering, boolean agentHasPrimary, boolean majority, String cause) {
        rig.run(35, () -> {
            see(false, answering, agentHasPrimary);
            rig.emit(Replies.set(rig.millis(), majority, 0));
        });
        assertThat(rig.evidence()).containsEntry("cause", cause);
    }
}
