package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Scratch;
import io.mongowatch.lab.incident.RewriteScenarios;
import io.mongowatch.lab.incident.ScanScenarios;
import io.mongowatch.lab.incident.Scenario;
import io.mongowatch.lab.incident.ScenarioContext;
import io.mongowatch.lab.incident.Wave;
import io.vertx.core.json.JsonObject;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The history of queries beside the profiler, its page, and the scans whose cure is a rewrite. */
@Tag("long")
class QueriesIT {
    private static final int SHAPES = 12;

    @Test
    void scansThatNeedARewriteAreNamedAndTheirQueriesHavePages() {
        Wave wave = new Wave(
                "rewrites",
                Layout.replicaSet(),
                "",
                0,
                List.<Scenario>of(
                        new RewriteScenarios.JoinByExpression(),
                        new RewriteScenarios.PagesBySkip(),
                        new RewriteScenarios.UnanchoredRegex(),
                        new RewriteScenarios.TotalOnEveryPageView()));
        Scorecard card = new Scorecard();
        card.play(wave, 1, (cluster, agent, watch) -> {
            watch.run();
            agent.findings()
                    .forEach(finding ->
                            System.out.println(finding.getString("summary") + " " + finding.getString("remedy")));
            ServedEvidence.assertListedInTheManual(agent.findings());
            assertThat(agent.get("/api/v1/queries")).doesNotContain(ScanScenarios.FILTER_VALUE);
            try (Browser browser = new Browser()) {
                browser.open(agent.url() + "/#queries?search=%24lookup&against=24h");
                browser.awaitText("queries", "$lookup from", 20);
                assertThat(browser.text("queries"))
                        .contains("nothing is compared")
                        .doesNotContain("$regex");
                browser.shoot("queries", true);
                browser.press("#queries td a");
                browser.awaitText("query", "IXSCAN {_id: 1}", 20);
                assertThat(browser.text("query")).contains("lab-shop", "Open findings");
                browser.shoot("query", false);
                assertThat(browser.errors()).isEmpty();
            }
        });
        System.out.println(card.table());
        assertThat(card.faults()).isEmpty();
    }

    @Test
    void whatOthersReturnDoesNotHideAWalkThroughAnIndex() {
        List<Scenario> scenarios = List.of(
                new RewriteScenarios.PagesBySkip(),
                new RewriteScenarios.ExportByRegex(0),
                new RewriteScenarios.ExportByRegex(50_000));
        Scorecard card = new Scorecard();
        card.play(new Wave("walks", Layout.replicaSet(), "", 90, scenarios), 1, (cluster, agent, watch) -> watch.run());
        System.out.println(card.table());
        assertThat(card.faults()).isEmpty();
    }

    /** Every query is quicker than slowms, and all are on one collection, so only the samples can tell them apart. */
    @Test
    void eachShapesShareOfTheTimeIsRightToFivePoints() {
        try (Cluster cluster = Layout.replicaSet().start();
                ScenarioContext context = new ScenarioContext(cluster.client(), cluster, 3, () -> {})) {
            MongoCollection<Document> collection = context.collection();
            ScenarioContext.fill(collection, 0, 40_000, i -> doc("_id", i));
            MongoDatabase database = cluster.client().getDatabase(context.database());
            database.runCommand(doc("create", "system.profile", "capped", true, "size", 200_000_000));
            try (AgentProcess agent = AgentProcess.watching(cluster)) {
                database.runCommand(doc("profile", 2));
                for (int i = 0; i < SHAPES; i++) {
                    Document filter = doc("_id", doc("$lt", 3000 + context.random.nextInt(25_000)), "field" + i, 1);
                    context.every(
                            150 + context.random.nextInt(900),
                            turn -> collection.find(filter).first());
                }
                pause(600_000);
                context.close();
                pause(6000);
                compare(database, Http.objects(new JsonObject(agent.get("/api/v1/queries")), "queries"));
            }
        }
    }

    /** The server logs every query, so that the agent meets as many of the flood's shapes as it can read. */
    @Test
    void aComparisonShowsWhatCameAndWentThroughAFloodOfShapes() {
        try (Cluster cluster = Layout.replicaSet().start();
                ScenarioContext context = new ScenarioContext(cluster.client(), cluster, 4, () -> {});
                AgentProcess agent = AgentProcess.watching(cluster, "--state.dir=" + Scratch.directory())) {
            MongoCollection<Document> large = context.collection();
            MongoCollection<Document> empty = context.collection();
            ScenarioContext.fill(large, 0, 40_000, i -> doc("_id", i));
            cluster.admin(doc("profile", 0, "slowms", -1));
            AtomicReference<String> field = new AtomicReference<>("earlier");
            context.every(150, turn -> large.find(doc(field.get(), 1)).first());
            pause(30_000);
            field.set("later");
            long changed = System.currentTimeMillis();
            pause(15_000);
            IntStream.range(0, 100_000)
                    .parallel()
                    .forEach(i -> empty.find(doc(inLetters(i), 1)).first());
            pause(10_000);

            String later = "since=" + Instant.ofEpochMilli(changed + 12_000) + "&against="
                    + Instant.ofEpochMilli(changed - 2000);
            JsonObject answer = new JsonObject(agent.get("/api/v1/queries?" + later));
            Map<String, String> changes = Http.objects(
                            new JsonObject(agent.get(
                                    "/api/v1/queries?search=er%3A&namespace=" + large.getNamespace() + "&" + later)),
                            "queries")
                    .stream()
                    .collect(Collectors.toMap(
                            query -> query.getString("query_shape"), query -> query.getString("change")));
            System.out.println(changes + ", " + answer.getInteger("total") + " shapes, peak MB "
                    + agent.process().peakMegabytes());
            assertThat(Http.objects(answer, "queries").get(0).getString("query_shape"))
                    .isEqualTo("find {later: ?}");
            assertThat(changes).containsEntry("find {later: ?}", "new").containsEntry("find {earlier: ?}", "gone");
            assertThat(agent.metric("mongowatch_detector_errors_total")).isZero();
        }
    }

    /** A name with many digits would be taken for a map key, and all such make one shape. */
    private static String inLetters(int number) {
        return String.valueOf(number)
                .chars()
                .mapToObj(digit -> Character.toString(digit - '0' + 'a'))
                .collect(Collectors.joining());
    }

    private static void compare(MongoDatabase database, List<JsonObject> queries) {
        double[] profiled = new double[SHAPES];
        for (Document run : database.getCollection("system.profile").find(doc("appName", "lab-shop", "op", "query"))) {
            // The profiler rounds each run down to a millisecond.
            IntStream.range(0, SHAPES)
                    .filter(i ->
                            run.getEmbedded(List.of("command", "filter"), doc()).containsKey("field" + i))
                    .forEach(i -> profiled[i] += run.getInteger("millis") + 0.5);
        }
        for (int i = 0; i < SHAPES; i++) {
            String field = "field" + i + ":";
            double share = queries.stream()
                    .filter(query -> query.getString("query_shape").contains(field))
                    .mapToDouble(query -> query.getDouble("share"))
                    .sum();
            double truth = profiled[i] / Arrays.stream(profiled).sum();
            System.out.printf("%s %.3f, profiler %.3f%n", field, share, truth);
            assertThat(share).as(field).isCloseTo(truth, within(0.05));
        }
    }
}
