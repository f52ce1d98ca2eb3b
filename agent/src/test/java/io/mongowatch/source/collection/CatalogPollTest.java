package io.mongowatch.source.collection;

import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.schedule.Priority;
import io.mongowatch.source.FakeCluster;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CatalogPollTest {
    private static final Namespace ORDERS = new Namespace("shop", "orders");

    private final FakeCluster cluster = new FakeCluster().sharded("a");
    private final CatalogPoll poll = new CatalogPoll(cluster.engine, cluster.servers, cluster.activity);

    @ParameterizedTest
    @CsvSource({"'', true", "shop, true", "other, false"})
    void aCollectionThatLeavesTheListIsGoneOnlyIfTheLoginCouldStillSeeIt(String granted, boolean gone) {
        cluster.router.on("listDatabases").answer("{databases: [{name: 'shop'}, {name: 'admin'}]}");
        cluster.router
                .on("listCollections")
                .rows("{name: 'orders', type: 'collection'}", "{name: 'recent', type: 'view'}");
        cluster.finish(poll.read());
        assertThat(cluster.engine.inventory().collections()).containsOnlyKeys(ORDERS);
        assertThat(cluster.observed(Catalog.class).get(0).views()).containsExactly(new Namespace("shop", "recent"));

        cluster.router.on("listDatabases").answer("{databases: []}");
        cluster.router
                .on("connectionStatus")
                .answer("{authInfo: {authenticatedUsers: [{user: 'agent'}],"
                        + " authenticatedUserPrivileges: [{resource: {db: '" + granted
                        + "', collection: ''}, actions: ['find']}]}}");
        cluster.time.advance(ofMinutes(1));
        cluster.finish(poll.read());
        assertThat(cluster.observed(CollectionGone.class)).hasSize(gone ? 1 : 0);
        assertThat(cluster.engine.inventory().isGone(ORDERS)).isEqualTo(gone);
    }

    @Test
    void betweenPassesOnlyAChangedDatabaseIsListedAgain() {
        cluster.router.on("listDatabases").answer("{databases: [{name: 'shop'}]}");
        cluster.router.on("listCollections").rows("{name: 'orders'}", "{name: 'recent', type: 'view'}");
        cluster.finish(poll.read());
        Namespace posts = new Namespace("blog", "posts");
        cluster.activity.used(posts);
        cluster.router.on("listCollections").rows("{name: 'posts'}");
        cluster.finish(poll.read());

        Catalog catalog = cluster.observed(Catalog.class).get(1);
        assertThat(catalog.collections()).containsOnlyKeys(ORDERS, posts);
        assertThat(catalog.views()).containsExactly(new Namespace("shop", "recent"));
        assertThat(cluster.router.received("listDatabases")).hasSize(1);
    }

    @Test
    void namesPastTheirShareOfTheMemoryAreLeftOutAndSaidToBe() {
        MemoryBudget memory = cluster.engine.inventory().memory();
        String padding = "x".repeat((int) memory.bytes(MemoryBudget.Share.CATALOG) / 100);
        cluster.router.on("listDatabases").answer("{databases: [{name: 'shop'}]}");
        cluster.router
                .on("listCollections")
                .rows(command -> IntStream.range(0, 110)
                        .mapToObj(i -> doc("name", padding + i))
                        .toList());

        assertThat(cluster.finish(poll.read()).result()).matches("only the first \\d\\d collections are polled");
        assertThat(cluster.observed(Catalog.class).get(0).cut()).isTrue();
        assertThat(memory.pool(MemoryBudget.Share.CATALOG).dropped()).isPositive();
    }

    /** Up to 8.3 a time series is listed beside its buckets. On 9.0 it has only its own name. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aTimeSeriesIsOneCollectionWithOrWithoutANameForItsBuckets(boolean bucketsListed) {
        String series = "{name: 'orders', type: 'timeseries'}";
        String buckets = "{name: 'system.buckets.orders', type: 'collection'}";
        cluster.router.on("listDatabases").answer("{databases: [{name: 'shop'}]}");
        cluster.router
                .on("listCollections")
                .rows(bucketsListed ? new String[] {series, buckets} : new String[] {series});
        cluster.finish(poll.read());
        assertThat(cluster.engine.inventory().collections()).isEqualTo(Map.of(ORDERS, Catalog.Type.TIMESERIES));
    }

    @Test
    void aRefusedReadOfOneCollectionsOptionsDoesNotStopTheListing() {
        cluster.router.on("listDatabases").answer("{databases: [{name: 'shop'}]}");
        cluster.router.on("listCollections").fail(ServerError.UNAUTHORIZED);
        cluster.router.on("authorizedCollections").rows("{name: 'orders', type: 'collection'}");
        assertThat(cluster.finish(cluster.servers.router(Priority.ROUTINE).first("shop", doc("listCollections", 1)))
                        .failed())
                .isTrue();
        cluster.finish(poll.read());
        assertThat(cluster.engine.inventory().collections()).containsOnlyKeys(ORDERS);
    }
}
