package io.mongowatch.source.operation;

import static io.mongowatch.mongo.Commands.doc;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.Facts;
import io.mongowatch.model.write.Removals;
import io.mongowatch.model.write.Removals.Means;
import io.mongowatch.model.write.Removals.Removal;
import io.mongowatch.source.FakeCluster;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RemovalSearchTest {
    private static final String DROP = "id:518070,ctx:'conn7',attr:{namespace:'shop.orders'}";

    private final FakeCluster cluster = new FakeCluster().replicaSet("rs", "p:1");
    private final List<String> log = new ArrayList<>();

    RemovalSearchTest() {
        cluster.shard("rs", "p:1");
        cluster.member("p:1").on("getLog").answer(command -> doc("log", log));
    }

    private void logged(int secondsAgo, String fields) {
        long at = cluster.servers.clocks().serverNow("rs") - secondsAgo * 1000L;
        log.add(("{t:{'$date':" + at + "}," + fields + "}")
                .replaceAll("(\\w+):", "'$1':")
                .replace('\'', '"'));
    }

    private Removals lastMinute() {
        cluster.ask(new Removals.Find(Facts.ORDERS, cluster.time.millis() - 60_000));
        cluster.time.advanceUntil(() -> !cluster.observed(Removals.class).isEmpty());
        return cluster.observed(Removals.class).get(0);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 300, -300})
    void onlyTheCollectionsRecentRemovalsCountWhateverTheServersClock(int aheadSeconds) {
        cluster.servers.clocks().heard("rs", cluster.time.millis(), cluster.time.millis() + aheadSeconds * 1000L);
        logged(90, "id:51803,attr:{type:'remove',ns:'shop.orders',appName:'old',ndeleted:1}");
        logged(30, "id:51803,attr:{type:'remove',ns:'shop.carts',appName:'other',ndeleted:2}");
        logged(20, "id:51803,attr:{type:'remove',ns:'shop.orders',appName:'job',ndeleted:3}");
        logged(10, "id:5479200,attr:{namespace:'shop.orders',numDeleted:4}");
        logged(5, "id:51803,attr:{ns:'shop.$cmd',appName:'shell',command:{drop:'orders'}}");
        logged(5, DROP);
        Removals found = lastMinute();
        assertThat(found.complete()).isTrue();
        assertThat(found.all())
                .containsExactly(
                        new Removal(Means.DELETE, "job", 3),
                        new Removal(Means.EXPIRY, "", 4),
                        new Removal(Means.DROP, "shell", 0));
    }

    @Test
    void aQuickDropHasTheApplicationWithWhichItsConnectionBegan() {
        logged(90, "id:51800,ctx:'conn7',attr:{doc:{application:{name:'shell'}}}");
        logged(5, DROP);
        assertThat(lastMinute().appName(Means.DROP)).contains("shell");
    }

    @Test
    void withAShortLogTheOpenConnectionNamesTheApplication() {
        cluster.member("p:1").on("$currentOp", "conn7").rows("{appName: 'shell'}");
        logged(5, DROP);
        Removals found = lastMinute();
        assertThat(found.appName(Means.DROP)).contains("shell");
        assertThat(found.complete()).isFalse();
    }
}
