package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.IndexOptions;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Logins;
import io.mongowatch.lab.cluster.Scratch;
import io.mongowatch.lab.incident.ScenarioContext;
import io.vertx.core.json.JsonObject;
import java.util.Collections;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code check} on day one. */
@Tag("long")
class AuditIT {
    private static ChildProcess check(Map<String, String> login, String... arguments) {
        return AgentProcess.command(
                login, Stream.concat(Stream.of("check"), Stream.of(arguments)).toArray(String[]::new));
    }

    @Test
    void anAuditExaminesEveryDocumentIndexAndShardKey() {
        try (Cluster cluster = Layout.sharded(2).auth().start();
                Browser browser = new Browser()) {
            Map<String, String> login = Logins.leastPrivilege(cluster);
            plantShop(cluster);
            long began = System.nanoTime();
            ChildProcess json = check(login, "--until-done", "--format=json");
            Map<String, JsonObject> rows =
                    Http.objects(new JsonObject(Fixtures.report(json, "{")), "collections").stream()
                            .collect(Collectors.toMap(row -> row.getString("namespace"), row -> row));
            System.out.println("The audit took " + (System.nanoTime() - began) / 1_000_000_000 + " s\n"
                    + json.output().substring(0, json.output().indexOf('{')));
            assertThat(json.output())
                    .contains("Examining every collection, with at most 150 queries a second")
                    .doesNotContain("c4nary");
            assertThat(rows).hasSize(154);
            assertThat(rows.values())
                    .filteredOn(row -> !row.getJsonArray("not_covered").isEmpty())
                    .extracting(row -> row.getString("namespace"))
                    .containsExactly("shop.readings");
            assertThat(rows.get("shop.events").getMap())
                    .containsEntry("documents", 1_000_000)
                    .containsEntry("longest_array", 4000)
                    .containsEntry("longest_array_field", "meta.tags")
                    .containsEntry("largest_document_among", "all")
                    .containsEntry("shard_key_verdict", "sound");
            assertThat(rows.get("shop.events").getInteger("largest_document_bytes"))
                    .isBetween(300_000, 300_100);
            assertThat(rows.get("shop.orders")
                            .getJsonArray("shard_key_problems")
                            .getList())
                    .contains("low_cardinality");
            assertThat(Http.objects(rows.get("shop.users"), "indexes"))
                    .extracting(index -> index.getString("name") + " " + index.getString("verdict") + " "
                            + index.getString("redundant_to"))
                    .containsExactly(
                            "_id_ needed null",
                            "city_1 redundant city_1_age_1",
                            "city_1_age_1 used null",
                            "email_1 needed null",
                            "plan_1 too_early null");

            ChildProcess html = check(login, "--until-done", "--format=html", "--cluster.name=prod");
            ChildProcess text = check(login, "--until-done", "--fail-on-unknown");
            browser.open(Scratch.file("audit.html", Fixtures.report(html, "<!doctype"))
                    .toUri()
                    .toString());
            browser.all("summary").forEach(summary -> summary.click());
            assertThat(browser.all("tbody tr")).hasSize(154);
            assertThat(browser.all("body").get(0).getText())
                    .contains(
                            "Audit of prod",
                            "4,000 in meta.tags",
                            "city_1 redundant to city_1_age_1",
                            "tenants.<img src=x>0");
            assertThat(browser.all("img, script, link")).isEmpty();
            browser.shoot("audit", true);
            assertThat(text.exitCode()).as(text.output()).isZero();
        }
    }

    private static void plantShop(Cluster cluster) {
        ScenarioContext.fill(
                Fixtures.hashed(cluster, "shop", "events"),
                0,
                1_000_000,
                i -> i == 777_777
                        ? doc("_id", i, "pad", "x".repeat(300_000))
                        : doc(
                                "_id",
                                i,
                                "kind",
                                "view",
                                "meta",
                                doc("tags", Collections.nCopies(i == 654_321 ? 4000 : 2, 1))));
        cluster.admin(doc("shardCollection", "shop.orders", "key", doc("status", 1)));
        ScenarioContext.fill(Fixtures.collection(cluster, "shop", "orders"), 0, 3000, i -> doc("status", "s" + i % 3));
        MongoCollection<Document> users = Fixtures.collection(cluster, "shop", "users");
        ScenarioContext.fill(users, 0, 500, i -> doc("email", "u" + i, "city", "c" + i % 9, "age", i % 70));
        users.createIndex(doc("email", 1), new IndexOptions().unique(true));
        users.createIndex(doc("city", 1));
        users.find(doc("city", "c1")).first();
        users.createIndex(doc("city", 1, "age", 1));
        users.find(doc("city", "c1")).hint(doc("city", 1, "age", 1)).first();
        users.createIndex(doc("plan", 1), new IndexOptions().partialFilterExpression(doc("plan", "c4nary")));
        cluster.client()
                .getDatabase("shop")
                .runCommand(doc("create", "readings", "timeseries", doc("timeField", "at")));
        IntStream.range(0, 150)
                .forEach(i -> Fixtures.insert(Fixtures.collection(cluster, "tenants", "<img src=x>" + i), 3));
    }
}
