package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.incident.ScenarioContext;
import io.mongowatch.model.sharding.BalancerStatus;
import io.mongowatch.model.sharding.ShardingMap;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.format.TextStyle;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What newer servers do in a way of their own. */
@Tag("long")
class NewerServersIT {
    private static Document bulkWrite(Cluster cluster, String collection, Document operation) {
        return cluster.admin(doc(
                "bulkWrite",
                1,
                "errorsOnly",
                true,
                "ops",
                List.of(operation.append("multi", true)),
                "nsInfo",
                List.of(doc("ns", "shop." + collection))));
    }

    @Test
    void aStormAndAnInterruptedWriteAreFoundWhenSentAsBulkWrite() {
        try (Cluster cluster = Layout.sharded(1).version("8.0").start()) {
            ScenarioContext.fill(Fixtures.collection(cluster, "shop", "old"), 0, 100_000, i -> doc("_id", i));
            ScenarioContext.fill(
                    Fixtures.collection(cluster, "shop", "counts"),
                    0,
                    40_000,
                    i -> doc("_id", i, "n", i == 30_000 ? "text" : 0));
            try (AgentProcess agent = AgentProcess.watching(cluster)) {
                pause(12_000);
                assertThat(bulkWrite(cluster, "old", doc("delete", 0, "filter", doc()))
                                .getInteger("nDeleted"))
                        .isEqualTo(100_000);
                assertThat(Fixtures.awaitFinding(agent, "fanout_storm").getString("namespace"))
                        .isEqualTo("shop.old");
                assertThat(bulkWrite(
                                        cluster,
                                        "counts",
                                        doc("update", 0, "filter", doc(), "updateMods", doc("$inc", doc("n", 1))))
                                .getInteger("nErrors"))
                        .isEqualTo(1);
                assertThat(Fixtures.awaitFinding(agent, "fanout_interrupted").getString("namespace"))
                        .isEqualTo("shop.counts");
            }
        }
    }

    @Test
    void aWeeklyWindowAndForbiddenMigrationsAreRead() {
        try (Cluster cluster = Layout.sharded(2).version("8.3").start();
                FeedTap sources = new FeedTap(Map.of("MONGODB_URI", cluster.uri()), "per_shard")) {
            Fixtures.hashed(cluster, "shop", "orders");
            cluster.admin(doc("setAllowMigrations", "shop.orders", "allowMigrations", false));
            until(
                    "the collection to be held",
                    40,
                    () -> sources.all(ShardingMap.class).stream()
                            .flatMap(map -> map.collections().values().stream())
                            .anyMatch(each -> !each.balancingEnabled()));
            for (int daysAhead : List.of(3, 0)) {
                String day = LocalDate.now(ZoneOffset.UTC)
                        .plusDays(daysAhead)
                        .getDayOfWeek()
                        .getDisplayName(TextStyle.FULL, Locale.ENGLISH);
                setWindow(cluster, doc("day", day, "start", "00:00", "stop", "23:59"));
                until(
                        "the window on " + day,
                        40,
                        () -> sources.all(BalancerStatus.class).stream()
                                        .reduce((earlier, later) -> later)
                                        .orElseThrow()
                                        .insideWindow()
                                == (daysAhead == 0));
            }
            assertThatThrownBy(() -> setWindow(cluster, doc("weekday", "Monday", "start", "00:00", "stop", "23:59")))
                    .as("the server itself reads the names that the agent reads")
                    .hasMessageContaining("day");
        }
    }

    /** Starting the balancer makes the server parse its settings, and fail if it cannot. */
    private static void setWindow(Cluster cluster, Document window) {
        Fixtures.collection(cluster, "config", "settings")
                .updateOne(doc("_id", "balancer"), doc("$set", doc("activeWindowDOW", List.of(window))));
        cluster.admin(doc("balancerStart", 1));
    }
}
