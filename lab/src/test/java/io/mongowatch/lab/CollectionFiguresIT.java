package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static io.mongowatch.lab.incident.ScenarioContext.fill;
import static java.util.Collections.nCopies;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.LabException;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Node;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.bson.BsonDateTime;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What the API says of a collection is true, and follows its changes. */
@Tag("long")
class CollectionFiguresIT {
    private static JsonObject await(AgentProcess agent, String collection, String what, Predicate<JsonObject> holds) {
        String namespace = "shop." + collection;
        try {
            double seconds = until(what, 50, 300, () -> holds.test(Fixtures.described(agent, namespace)));
            System.out.println(what + " showed after " + Math.round(seconds) + " s");
        } catch (LabException e) {
            throw new AssertionError(Fixtures.described(agent, namespace).encode(), e);
        }
        return Fixtures.described(agent, namespace);
    }

    private static String longestArray(AgentProcess agent, String collection) {
        JsonObject row = await(agent, collection, "an array", found -> found.containsKey("longest_array"));
        return row.getInteger("longest_array") + " " + row.getString("longest_array_field") + " "
                + row.getString("longest_array_among");
    }

    @Test
    void aTimeSeriesHasItsMeasurementsAfterARestart() {
        try (Cluster cluster = Layout.standalone().start()) {
            MongoDatabase shop = cluster.client().getDatabase("shop");
            shop.runCommand(doc("create", "readings", "timeseries", doc("timeField", "at", "metaField", "sensor")));
            fill(
                    shop.getCollection("readings"),
                    0,
                    500,
                    i -> doc("at", new BsonDateTime(1_700_000_000_000L + i), "sensor", i % 10));
            Node server = cluster.nodes().get(0);
            server.process().stop();
            server.process().startAgain();
            server.awaitAnswer();
            try (AgentProcess agent = AgentProcess.watching(cluster)) {
                assertThat(await(agent, "readings", "the count", row -> row.containsKey("documents"))
                                .getMap())
                        .containsEntry("documents", 500)
                        .containsEntry("buckets", 10);
            }
        }
    }

    @Test
    void theFiguresAreTrueAndStayFresh() throws Exception {
        try (Cluster cluster = Layout.replicaSet().start()) {
            MongoDatabase shop = cluster.client().getDatabase("shop");
            shop.getCollection("inner").insertOne(doc("items", List.of(doc("serials", nCopies(5000, 1)), doc(), 3)));
            shop.getCollection("deep").insertOne(doc("a", doc("b", doc("c", doc("d", doc("e", nCopies(600, 1)))))));
            shop.getCollection("grid").insertOne(doc("rows", List.of(List.of(1), nCopies(70, 1))));
            Document abyss = doc("end", nCopies(900, 1));
            for (int level = 0; level < 20; level++) {
                abyss = doc("down", abyss);
            }
            shop.getCollection("abyss").insertOne(abyss.append("top", List.of(1, 2)));
            shop.runCommand(doc("create", "readings", "timeseries", doc("timeField", "at", "metaField", "sensor")));
            fill(
                    shop.getCollection("readings"),
                    0,
                    500,
                    i -> doc("at", new BsonDateTime(1_700_000_000_000L + i), "sensor", i % 10));
            shop.createView("recent", "orders", List.of());
            MongoCollection<Document> orders = shop.getCollection("orders");
            fill(orders, 0, 30_000, i -> doc("_id", i));
            orders.insertOne(doc("_id", "big", "pad", "x".repeat(200_000)));
            MongoCollection<Document> notes = shop.getCollection("notes");
            fill(
                    notes,
                    0,
                    20,
                    i -> doc("_id", i, "pad", "x".repeat(1000 * i), "seen", doc("bob_jones", 1, "eve_adams", 1)));

            try (AgentProcess agent = AgentProcess.watching(cluster, "--redact");
                    AutoCloseable reads = Fixtures.repeating(
                            20, turn -> orders.find(doc("_id", 1)).first())) {
                assertThat(Stream.of("inner", "deep", "grid", "abyss").map(name -> longestArray(agent, name)))
                        .containsExactly("5000 items all", "600 a all", "70 rows all", "2 top part");
                assertThat(Fixtures.described(agent, "shop.readings").getMap())
                        .containsEntry("documents", 500)
                        .containsEntry("buckets", 10);
                assertThat(Fixtures.described(agent, "shop.recent").getString("type"))
                        .isEqualTo("view");
                await(agent, "orders", "the reads", row -> row.getDouble("reads_per_second") > 10);

                await(agent, "notes", "the largest", row -> row.getInteger("largest_document_bytes") > 19_000);
                notes.deleteOne(doc("_id", 19));
                await(agent, "notes", "a delete", row -> row.getInteger("largest_document_bytes") / 1000 == 18);
                notes.updateOne(doc("_id", 18), doc("$push", doc("log", "x".repeat(7000))));
                await(agent, "notes", "an update", row -> row.getInteger("largest_document_bytes") / 1000 == 25);
                orders.insertOne(doc("_id", "bigger", "pad", "x".repeat(400_000)));
                await(agent, "orders", "an insert", row -> row.getInteger("largest_document_bytes") / 1000 == 400);
                notes.createIndex(doc("seen.bob_jones", 1));
                notes.createIndex(doc("seen.eve_adams", 1));
                JsonObject row = await(
                        agent,
                        "notes",
                        "new indexes",
                        found -> found.getJsonArray("indexes").size() == 3);
                assertThat(row.encode())
                        .contains("indexes_at", "largest_document_at")
                        .doesNotContain("bob_jones", "eve_adams");
                assertThat(Http.objects(row, "indexes"))
                        .extracting(index -> index.getString("name"))
                        .doesNotHaveDuplicates();
            }
        }
    }
}
