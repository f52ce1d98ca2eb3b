package io.mongowatch.source.collection;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.Facts;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.Expiry;
import io.mongowatch.source.FakeCluster;
import io.mongowatch.source.ServerClocks;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExpiryPollTest {
    private final FakeCluster cluster = new FakeCluster()
            .sharded("a")
            .known(new CollectionStats(0, Facts.ORDERS, false, Map.of("a", Facts.part(1e6, 9000, Facts.NO_WORK))));
    private final ExpiryPoll poll = new ExpiryPoll(cluster.engine, cluster.servers, cluster.reads, cluster.examination);

    private Expiry read() {
        cluster.finish(poll.read());
        return cluster.observed(Expiry.class).get(0);
    }

    @ParameterizedTest
    @CsvSource({"999, 999, false", "1000, 7000, false", "1000, 200000, true"})
    void aBacklogIsCountedThroughItsIndexAndDeeplyOnlyPastAThousand(int first, double all, boolean cut) {
        cluster.router.on("listIndexes").rows("{name: 'at_1', key: {at: 1}, expireAfterSeconds: 60}");
        cluster.router.on("$lt", "at_1", "$sort").rows("{documents: " + first + "}");
        cluster.router.on("\"$limit\": 200000").rows("{documents: " + all + "}");
        cluster.router.on("\"string\"").rows("{documents: 3}");

        assertThat(read().indexes()).containsExactly(new Expiry.OfIndex("at_1", "at", all, cut, 0, 3));
    }

    @Test
    void aHiddenIndexIsSaidToBeUncounted() {
        cluster.router.on("listIndexes").rows("{name: 'at_1', key: {at: 1}, expireAfterSeconds: 60, hidden: true}");

        assertThat(read().uncounted()).isTrue();
        assertThat(cluster.router.received("aggregate")).isEmpty();
    }

    @Test
    void aClusteredCollectionIsCountedByItsIdWithoutASortOrAHint() {
        cluster.router.on("listIndexes").rows("{name: '_id_', key: {_id: 1}, clustered: true}");
        cluster.router.on("listCollections").rows("{options: {expireAfterSeconds: 60}}");
        long oldest = cluster.servers.clocks().serverNow(ServerClocks.ROUTER) - 660_000;
        cluster.router.on("$lt").rows("{documents: 5, oldest: {$date: " + oldest + "}}");

        Expiry.OfIndex own = read().indexes().get(0);
        assertThat(List.of(own.name(), own.path())).containsExactly("", "_id");
        assertThat(own.overdueSeconds()).isBetween(600.0, 601.0);
        assertThat(cluster.router.received("aggregate"))
                .singleElement()
                .asString()
                .doesNotContain("$sort", "hint");
    }
}
