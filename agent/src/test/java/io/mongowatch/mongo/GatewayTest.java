package io.mongowatch.mongo;

import static io.mongowatch.mongo.Commands.doc;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.schedule.Priority;
import io.mongowatch.source.FakeCluster;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class GatewayTest {
    private final FakeCluster cluster = new FakeCluster();
    private final Gateway gateway = cluster.servers.router(Priority.ROUTINE);

    @Test
    void aRefusalIsNotProvokedAgainUntilItsPauseIsOver() {
        cluster.router.on("hostInfo").answer("{}");
        cluster.router.on("hostInfo").once().fail(ServerError.UNAUTHORIZED);
        assertThat(cluster.finish(gateway.admin(doc("hostInfo", 1))).failed()).isTrue();

        cluster.time.stepWallClock(Duration.ofDays(1));
        assertThat(cluster.finish(gateway.admin(doc("hostInfo", 1))).failed()).isTrue();
        assertThat(cluster.router.received("hostInfo")).hasSize(1);

        cluster.time.advance(Refusals.PAUSE);
        assertThat(cluster.finish(gateway.admin(doc("hostInfo", 1))).succeeded())
                .isTrue();
    }

    @Test
    void queriesBeyondTheBudgetWaitForTheirTurn() {
        cluster.router.on("hello").answer("{}");
        IntStream.range(0, 200).forEach(each -> gateway.admin(doc("hello", 1)));
        assertThat(cluster.router.received("hello")).hasSize(50);

        cluster.time.advance(Duration.ofSeconds(1));
        assertThat(cluster.router.received("hello")).hasSizeBetween(97, 100);
    }

    @Test
    void theUsersDocumentsAreReadOnlyByACallerThatAnswersForTheCost() {
        cluster.router.on("orders").rows();
        assertThat(cluster.finish(gateway.list("shop", doc("find", "orders"))).failed())
                .isTrue();
        assertThat(cluster.finish(gateway.forBulk().list("shop", Commands.aggregate("orders", doc("$limit", 1))))
                        .failed())
                .isTrue();
        assertThat(cluster.router.received()).isEmpty();
        assertThat(cluster.finish(gateway.list("shop", Commands.storageStats("orders", doc("size", 1))))
                        .succeeded())
                .isTrue();
    }

    @Test
    void aQueryIsReadToItsLastBatch() {
        cluster.router.on("find").answer("{cursor: {id: NumberLong(7), ns: 'shop.orders', firstBatch: [{n: 'a'}]}}");
        cluster.router.on("getMore").answer("{cursor: {id: NumberLong(0), nextBatch: [{n: 'b'}]}}");

        assertThat(cluster.finish(gateway.forDocuments().list("shop", doc("find", "orders")))
                        .result())
                .extracting(row -> row.text("n"))
                .containsExactly("a", "b");
    }

    @Test
    void aNewGrantIsUsedAtTheNextLookAndAnUnchangedOneIsNotTried() {
        String status = "{authInfo: {authenticatedUserPrivileges: [{resource: {cluster: true}, actions: [%s]}]}}";
        cluster.router.on("connectionStatus").answer(status.formatted("'a', 'b'"));
        cluster.router.on("hostInfo").answer("{}");
        cluster.router.on("hostInfo").once().fail(ServerError.UNAUTHORIZED);
        cluster.finish(gateway.admin(doc("hostInfo", 1)));
        assertThat(cluster.mongo.nextTryMillis()).hasValue(cluster.engine.now() + Refusals.GRANTS_CHECK.toMillis());
        for (String actions : List.of("'b', 'a'", "'a', 'b', 'c'")) {
            cluster.time.advance(Refusals.GRANTS_CHECK);
            cluster.router.on("connectionStatus").answer(status.formatted(actions));
            assertThat(cluster.finish(gateway.admin(doc("hostInfo", 1))).failed())
                    .isTrue();
            cluster.time.advance(Duration.ofSeconds(1));
        }
        assertThat(cluster.finish(gateway.admin(doc("hostInfo", 1))).succeeded())
                .isTrue();
        assertThat(cluster.mongo.nextTryMillis()).isEmpty();
    }
}
