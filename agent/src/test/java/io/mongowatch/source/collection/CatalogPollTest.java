package io.mongowatch.source.collection;

import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.source.FakeCluster;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CatalogPollTest {
    private static final Namespace ORDERS = new Namespace("shop", "orders");

    private final FakeCluster cluster = new FakeCluster().sharded("a");
    private final CatalogPoll poll = new CatalogPoll(cluster.context);

    @ParameterizedTest
    @CsvSource({"'', true", "shop, true", "other, false"})
    void aCollectionThatLeavesTheListIsGoneOnlyIfTheLoginCouldStillSeeIt(String granted, boolean gone) {
        cluster.router.on("listDatabases").answer("{databases: [{name: 'shop'}, {name: 'admin'}]}");
        cluster.router
                .on("listCollections")
                .rows("{name: 'orders', type: 'collection'}", "{name: 'recent', type: 'view'}");
        cluster.finish(poll.read());
        assertThat(cluster.context.inventory.collections()).containsOnlyKeys(ORDERS);
        assertThat(cluster.observed(Catalog.class).get(0).views()).containsExactly(new Namespace("shop", "recent"));

        cluster.router.on("listDatabases").answer("{databases: []}");
        cluster.router
                .on("connectionStatus")
                .answer(
                        "{authInfo: {authenticatedUsers: [{user: 'agent'}], authenticatedUserPrivileges: [{resource: {db: '"
                                + granted + "', collection: ''}, actions: ['find']}]}}");
        cluster.time.advance(ofMinutes(1));
        cluster.finish(poll.read());
        assertThat(cluster.observed(CollectionGone.class)).hasSize(gone ? 1 : 0);
        assertThat(cluster.context.inventory.isGone(ORDERS)).isEqualTo(gone);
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
        assertThat(cluster.context.inventory.collections()).isEqualTo(Map.of(ORDERS, Catalog.Type.TIMESERIES));
    }

    @Test
    void aRefusedReadOfOneCollectionsOptionsDoesNotStopTheListing() {
        cluster.router.on("listDatabases").answer("{databases: [{name: 'shop'}]}");
        cluster.router.on("listCollections").fail(ServerError.UNAUTHORIZED);
        cluster.router.on("authorizedCollections").rows("{name: 'orders', type: 'collection'}");
        assertThat(cluster.finish(cluster.context.router().first("shop", doc("listCollections", 1)))
                        .failed())
                .isTrue();
        cluster.finish(poll.read());
        assertThat(cluster.context.inventory.collections()).containsOnlyKeys(ORDERS);
    }
}
