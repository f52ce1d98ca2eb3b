package io.mongowatch.lab;

import static io.mongowatch.lab.SharedCluster.keptTo;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.incident.ScenarioContext;
import io.vertx.core.json.JsonObject;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.Test;

/** {@code check} on day one: its exit codes, its report, and the audit. */
abstract class AuditCases {
    private final SharedCluster shared;
    private final Cluster cluster;

    AuditCases(SharedCluster shared) {
        this.shared = shared;
        cluster = shared.cluster();
    }

    @Test
    void anAuditExaminesEveryDocumentAndIndex() {
        MongoCollection<Document> users = Fixtures.collection(cluster, "audit", "users");
        users.createIndex(doc("city", 1));
        users.createIndex(doc("city", 1, "age", 1));
        ScenarioContext.fill(
                users,
                0,
                5000,
                i -> doc("city", "c" + i % 9, "age", i % 70, "tags", Collections.nCopies(i == 4321 ? 4000 : 2, 1)));
        users.find(doc("city", "c1")).hint(doc("city", 1, "age", 1)).first();

        ChildProcess audit = shared.command("check", "--until-done", "--format=json", keptTo("audit"));
        List<JsonObject> rows = Http.objects(new JsonObject(Fixtures.report(audit, "{")), "collections");
        assertThat(audit.exitCode()).as(audit.output()).isZero();
        assertThat(rows).hasSize(1);
        assertThat(rows.get(0).getMap())
                .containsEntry("namespace", "audit.users")
                .containsEntry("documents", 5000)
                .containsEntry("longest_array", 4000)
                .containsEntry("longest_array_field", "tags")
                .containsEntry("largest_document_among", "all");
        assertThat(Http.objects(rows.get(0), "indexes"))
                .extracting(index -> index.getString("name") + " " + index.getString("verdict"))
                .containsExactly("_id_ needed", "city_1 redundant", "city_1_age_1 used");
    }

    @Test
    void aCheckExitsByTheSeverityOfWhatItFinds() {
        List<ChildProcess> checks = Stream.of(
                        "{}",
                        "detectors: {collection_sprawl: {max_collections: 1}}",
                        "detectors: {memory_pressure: {limit: 1MiB}}")
                .map(settings -> shared.command("check", "--for=25s", "--format=json", keptTo("empty", settings)))
                .toList();
        assertThat(checks)
                .extracting(check -> Http.objects(new JsonObject(Fixtures.report(check, "{")), "findings").stream()
                        .map(finding -> finding.getString("kind"))
                        .collect(Collectors.toSet()))
                .containsExactly(Set.of(), Set.of("collection_sprawl"), Set.of("memory_pressure"));
        assertThat(checks).extracting(ChildProcess::exitCode).containsExactly(0, 1, 2);
    }

    @Test
    void aShortCheckFindsTheOnlyDocumentAndSaysWhatItCouldNotJudge() {
        Fixtures.collection(cluster, "brief", "a|b").insertOne(doc("_id", 1, "blob", "x".repeat(15_000_000)));
        ChildProcess found = shared.command("check", "--for=15s", "--format=markdown", keptTo("brief"));
        ChildProcess unknown = shared.command("check", "--for=6s", "--fail-on-unknown", keptTo("empty"));
        assertThat(Fixtures.report(found, "# Audit"))
                .contains(
                        "WARNING: 1. Document near the size limit in brief.a\\|b",
                        "| brief.a\\|b | 1 | 14.3 MiB | 14.3 MiB |",
                        "## What was not covered");
        assertThat(List.of(found, unknown)).extracting(ChildProcess::exitCode).containsExactly(1, 3);
    }
}
