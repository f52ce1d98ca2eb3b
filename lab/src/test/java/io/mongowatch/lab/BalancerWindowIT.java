package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.model.sharding.BalancerStatus;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("long")
class BalancerWindowIT {
    @Test
    void theWindowIsReadInTheTimeZoneOfTheServers() {
        try (Cluster cluster =
                        Layout.sharded(2).environment(Map.of("TZ", "JST-9")).start();
                FeedTap sources = new FeedTap(Map.of("MONGODB_URI", cluster.uri()), "per_shard")) {
            Fixtures.hashed(cluster, "shop", "orders");
            for (int hours : new int[] {0, 9}) {
                LocalTime now = LocalTime.now(ZoneOffset.ofHours(hours)).truncatedTo(ChronoUnit.MINUTES);
                Fixtures.collection(cluster, "config", "settings")
                        .updateOne(
                                doc("_id", "balancer"),
                                doc(
                                        "$set",
                                        doc(
                                                "activeWindow",
                                                doc(
                                                        "start",
                                                        now.minusHours(1).toString(),
                                                        "stop",
                                                        now.plusHours(1).toString()))));
                until(
                        "a window around the time at UTC+" + hours,
                        40,
                        () -> sources.all(BalancerStatus.class).stream()
                                .reduce((earlier, later) -> later)
                                .filter(status -> status.insideWindow() == (hours == 9))
                                .isPresent());
            }
            assertThat(sources.all(BalancerStatus.class)).anyMatch(status -> !status.insideWindow());
        }
    }
}
