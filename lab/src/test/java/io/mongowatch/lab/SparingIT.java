package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static io.mongowatch.model.Unit.COUNT;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.WriteConcern;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Node;
import io.mongowatch.lab.cluster.Scratch;
import io.mongowatch.lab.incident.ScenarioContext;
import io.mongowatch.model.Namespace;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the default path keeps away from the primaries. */
@Tag("long")
class SparingIT {
    private static final int DOCUMENTS = 3000;

    private static Cluster withSecondaries(Layout layout) {
        return layout.member(doc("priority", 0))
                .member(doc("priority", 0, "tags", doc("use", "reports")))
                .start();
    }

    /** The records of the collection that a member has sought or stepped over. */
    private static long examined(Node node) {
        Document cursor = node.client()
                .getDatabase("shop")
                .getCollection("archive")
                .aggregate(List.of(doc("$collStats", doc("storageStats", doc()))))
                .first()
                .getEmbedded(List.of("storageStats", "wiredTiger", "cursor"), Document.class);
        return cursor.get("search calls", Number.class).longValue()
                + cursor.get("next calls", Number.class).longValue();
    }

    private static void fill(Cluster cluster) {
        ScenarioContext.fill(
                Fixtures.collection(cluster, "shop", "archive").withWriteConcern(new WriteConcern(3)),
                0,
                DOCUMENTS,
                i -> doc("_id", i, "pad", "x".repeat(4000)));
    }

    /** Whether each member, the primary first, was read for the sweep or a sample. */
    private static List<Boolean> readFrom(Cluster cluster, String uriOptions) {
        List<Node> members = cluster.members("shard1");
        List<Long> before = members.stream().map(SparingIT::examined).toList();
        // On the default budget, three readers would take minutes to save up for this collection.
        try (AgentProcess agent = new AgentProcess(
                Map.of("MONGODB_URI", cluster.uri() + "/" + uriOptions),
                "--cluster.role=on",
                "--config.file=" + Scratch.file("settings.yml", "budget: {background_reads: 16MiB/s}"))) {
            until(
                    "the sweep and the sample",
                    60,
                    () -> Http.objects(agent.status(), "coverage").stream()
                                    .filter(row -> row.getInteger("done") == 1)
                                    .count()
                            == 3);
            until("the look back", 60, () -> agent.process().output().contains(COUNT.format(DOCUMENTS) + " writes"));
            agent.process().stop();
        }
        return IntStream.range(0, members.size())
                .mapToObj(i -> examined(members.get(i)) - before.get(i) > 50)
                .toList();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theSweepAndTheSamplesGoToSecondariesOrWhereTheUriSays(boolean sharded) {
        try (Cluster cluster = withSecondaries(sharded ? Layout.sharded(1) : Layout.replicaSet())) {
            fill(cluster);
            assertThat(readFrom(cluster, "")).startsWith(false).contains(true);
            assertThat(readFrom(cluster, "?readPreference=secondary&readPreferenceTags=use:reports"))
                    .containsExactly(false, false, true);
            assertThat(readFrom(cluster, "?readPreference=primary")).containsExactly(true, false, false);
        }
    }

    @Test
    void aStormInAnExcludedCollectionNeverLeavesTheServer() {
        try (Cluster cluster = Layout.sharded(1).start();
                AgentProcess agent = AgentProcess.watching(
                        cluster,
                        "--log.level=debug",
                        "--config.file="
                                + Scratch.file(
                                        "settings.yml",
                                        "namespaces: {include: ['sh*', logs], exclude: [logs, '*.tmp_*']}"))) {
            Supplier<Long> sent =
                    () -> cluster.admin(doc("serverStatus", 1)).getEmbedded(List.of("network", "bytesOut"), Long.class);
            long before = sent.get();
            for (String name : List.of("logs.lines", "shop.tmp_import", "billing.invoices")) {
                Namespace namespace = Namespace.parse(name);
                Fixtures.insert(Fixtures.collection(cluster, namespace.database(), namespace.collection()), 60_000);
            }
            Fixtures.insert(Fixtures.collection(cluster, "shop", "orders"), 10);
            Fixtures.awaitInserts(agent, "orders", 10);
            // The events of one of those collections would take over 10 MB.
            assertThat(sent.get() - before).isLessThan(2_000_000);
            assertThat(agent.process().output()).doesNotContain("reading 1 in 7");
        }
    }
}
